//! Op numbers: fixed for logic ops, a hash for custom ops, and a table for the legacy ones.

use std::collections::{HashMap, HashSet};

use super::{Coded, OpType};
use crate::error::{Result, ensure, error};
use crate::runtime::Lazy;

pub(super) const ENTER: i64 = 100;

const LOGIC: [(&str, i64); 7] = [
    ("switch", 30),
    ("merge", 60),
    ("loop_cond", 70),
    ("next_iteration", 80),
    ("exit", 90),
    ("enter", ENTER),
    ("ExternalErrorsFn", 0),
];

/// Other names of custom ops, beside the native op's own name, which is the one that is hashed.
static ALIASES: Lazy<HashMap<&str, &str>> =
    Lazy::new(|| include_str!("aliases.tsv").lines().skip(1).filter_map(|line| line.split_once('\t')).collect());

static LEGACY: Lazy<HashMap<&str, (OpType, i64)>> = Lazy::new(|| {
    let row = |line: &'static str| {
        let (op_type, rest) = line.split_once('\t')?;
        let (number, name) = rest.split_once('\t')?;
        Some((name, (OpType::from_flat_name(op_type).ok()?, number.parse().ok()?)))
    };
    include_str!("legacy_ops.tsv").lines().skip(1).map(|line| row(line).expect("the table is well formed")).collect()
});

/// The release of ND4J that the tables describe.
const RELEASE: &str = "1.0.0-M2.1";

/// The custom ops that it has, as native code or as classes of SameDiff's.
static CUSTOM: Lazy<HashSet<&str>> = Lazy::new(|| include_str!("custom_ops.txt").lines().collect());

/// Says that ND4J has no custom op of that name, unless it has one. Such a name still has a number.
pub(super) fn unknown_custom_op(op_name: &str) -> Option<String> {
    // ND4J also tries a name in lower case.
    if CUSTOM.contains(op_name) || CUSTOM.contains(op_name.to_ascii_lowercase().as_str()) {
        return None;
    }
    let letters = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let wanted = letters(op_name);
    let alike = CUSTOM.iter().chain(LEGACY.keys()).filter(|known| **known != op_name && letters(known) == wanted).min();
    Some(match alike {
        _ if op_type_of(op_name) != OpType::Custom => {
            format!("in ND4J {RELEASE} the op {op_name:?} has the type {}, not CUSTOM", op_type_of(op_name))
        }
        Some(known) => format!("ND4J {RELEASE} has no op {op_name:?}, but it has {known:?}"),
        None => format!("ND4J {RELEASE} has no op {op_name:?}"),
    })
}

/// The number that a file stores for the op of that name and type.
///
/// A custom op's number is the hash of its name, or of the name that it is an alias of; case matters. Any custom
/// name has a number. An unknown logic or legacy name is an error.
pub fn op_number(op_name: &str, op_type: OpType) -> Result<i64> {
    op_type.to_flat()?;
    let unknown = || error!(NotFound, "no {op_type} op is called {op_name:?}");
    match op_type {
        OpType::Loop => Ok(0),
        OpType::Conditional => Ok(10),
        OpType::Return => Ok(40),
        OpType::LoopCond => Ok(70),
        OpType::Logic => logic_number(op_name).ok_or_else(unknown),
        OpType::Custom => Ok(custom_number(op_name)),
        _ => {
            // The numbers of different types overlap, so one under the wrong type would be another op.
            let &(known_type, number) = LEGACY.get(op_name).ok_or_else(unknown)?;
            let same = known_type.flat_code() == op_type.flat_code() || op_type == OpType::Special;
            ensure!(same, NotFound, "the op {op_name:?} has the type {known_type}, not {op_type}");
            Ok(number)
        }
    }
}

/// The type of the op of that name: `Logic` or a legacy type if ND4J has such an op, and otherwise `Custom`.
pub fn op_type_of(op_name: &str) -> OpType {
    identify(op_name).0
}

pub(super) fn identify(op_name: &str) -> (OpType, i64) {
    let logic = logic_number(op_name).map(|number| (OpType::Logic, number));
    logic.or_else(|| LEGACY.get(op_name).copied()).unwrap_or_else(|| (OpType::Custom, custom_number(op_name)))
}

fn logic_number(op_name: &str) -> Option<i64> {
    LOGIC.iter().find(|(name, _)| *name == op_name).map(|&(_, number)| number)
}

fn custom_number(op_name: &str) -> i64 {
    const FACTOR: u64 = 7_664_345_821_815_920_749;
    let name = ALIASES.get(op_name).or_else(|| ALIASES.get(op_name.to_ascii_lowercase().as_str())).unwrap_or(&op_name);
    // Each character counts as two bytes, of which the high one is 0.
    let bytes = name.bytes().flat_map(|byte| [byte, 0]);
    bytes.fold(0xBB40_E64D_A205_B064_u64, |hash, byte| hash.wrapping_mul(FACTOR) ^ HASH_TABLE[usize::from(byte)]) as i64
}

const HASH_TABLE: [u64; 256] = {
    let (mut table, mut state, mut round) = ([0; 256], 0x544B_2FBA_CAAF_1684_u64, 0);
    while round < 256 * 31 {
        state ^= state >> 7;
        state ^= state << 11;
        state ^= state >> 10;
        table[round / 31] = state;
        round += 1;
    }
    table
};
