//! Deflate blocks that need no search: literals alone, or literals and [`Runs`], under a code of their own.

use std::ops::Range;

use super::histogram::ByteSample;
use super::huffman::{Code, Symbol};
use super::runs::{MATCH_LENGTHS, Runs};
use crate::kernel::Level;
use crate::kernel::deflate::{BitWriter, MAX_CODE_BITS, put_literals};

/// Bytes, the end of a block, and lengths.
const SYMBOLS: usize = 286;
const END: usize = 256;
const DISTANCE_SYMBOLS: usize = 30;

/// One way to code a block.
pub(super) struct Plan<'a> {
    block: &'a [u8],
    runs: Option<&'a Runs>,
    code: Code<SYMBOLS>,
    distances: Code<DISTANCE_SYMBOLS>,
    /// The bits that the block is expected to take, without its header.
    bits: u64,
    drift: f32,
}

impl<'a> Plan<'a> {
    /// The shortest way. The runs are those of whole elements, and those of one byte.
    pub(super) fn best(level: Level, block: &'a [u8], element_size: usize, runs: &'a mut [Runs; 2]) -> Self {
        let sample = ByteSample::of(block);
        let literals = Self::literals(block, &sample);
        let [of_elements, of_bytes] = runs;
        let Some(measure) = of_elements.find(level, block, element_size) else { return literals };
        let shorter = |a, b| std::cmp::min_by_key(a, b, |plan: &Self| plan.bits);
        let mut best = shorter(literals, Self::with_runs(block, of_elements));
        // Where zeros lie among other values, these runs start an element sooner.
        if element_size > 1 && of_bytes.find(level, block, 1).is_some_and(|other| other > measure) {
            best = shorter(best, Self::with_runs(block, of_bytes));
        }
        // Runs are a sign of smooth data, whose common bytes change as it goes.
        Self { drift: sample.drift(), ..best }
    }

    /// Whether the halves of the block are so unlike that each is better off with a code of its own.
    pub(super) fn should_split(&self) -> bool {
        /// A header then takes about 1% of each half.
        const LEAST_BITS: u64 = 8 * (12 << 10);
        /// In bits a byte.
        const LEAST_DRIFT: f32 = 0.015;
        self.bits > LEAST_BITS && self.drift > LEAST_DRIFT
    }

    fn literals(block: &'a [u8], sample: &ByteSample) -> Self {
        let mut counts = [0; SYMBOLS];
        counts[..END].copy_from_slice(&sample.weights());
        let seen: u32 = counts.iter().sum();
        let plan = Self::new(block, None, counts);
        Self { bits: plan.bits * block.len() as u64 / u64::from(seen.max(1)), ..plan }
    }

    /// Literals, and a match for every run.
    fn with_runs(block: &'a [u8], runs: &'a Runs) -> Self {
        let (mut counts, mut at, mut extra_bits) = ([0; SYMBOLS], 0, 0);
        let distance_bits = 1 + distance_symbol(runs.distance()).extra_bits;
        for run in runs.matches(0..block.len()) {
            block[at..run.start].iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            let length = length_symbol(run.len());
            counts[length.index] += 1;
            extra_bits += u64::from(length.extra_bits + distance_bits);
            at = run.end;
        }
        block[at..].iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        let plan = Self::new(block, Some(runs), counts);
        Self { bits: plan.bits + extra_bits, ..plan }
    }

    fn new(block: &'a [u8], runs: Option<&'a Runs>, mut counts: [u32; SYMBOLS]) -> Self {
        counts[END] = 1;
        let code = Code::new(&counts, MAX_CODE_BITS);
        let mut distances = [0; DISTANCE_SYMBOLS];
        distances[runs.map_or(0, |runs| distance_symbol(runs.distance()).index)] = 1;
        Self { block, runs, bits: code.cost(&counts), drift: 0.0, code, distances: Code::new(&distances, 1) }
    }

    /// About how many bits each byte of `range` takes. A match's bits fall to its last byte, since another that ends
    /// sooner saves none of them.
    pub(super) fn costs(&self, range: Range<usize>) -> Vec<u8> {
        let mut costs: Vec<u8> =
            self.block[range.clone()].iter().map(|&byte| self.code.lengths[usize::from(byte)]).collect();
        for run in self.runs.iter().flat_map(|runs| runs.matches(range.clone())) {
            let covered = &mut costs[run.start - range.start..run.end - range.start];
            covered.fill(0);
            covered[run.len() - 1] = self.code.bits(length_symbol(run.len())).1 as u8 + 1;
        }
        costs
    }

    /// Writes the block, and an empty stored one that reaches a byte boundary. `None` if there is no room.
    pub(super) fn write(&self, level: Level, out: &mut [u8]) -> Option<usize> {
        let (codes, lengths) = (self.code.codes.first_chunk()?, self.code.lengths.first_chunk()?);
        let mut out = BitWriter::new(out);
        self.write_header(&mut out);
        let mut at = 0;
        if let Some(runs) = self.runs {
            let (distance, distance_bits) = self.distances.bits(distance_symbol(runs.distance()));
            for run in runs.matches(0..self.block.len()) {
                put_literals(level, codes, lengths, &self.block[at..run.start], &mut out);
                let (length, length_bits) = self.code.bits(length_symbol(run.len()));
                out.put(length | distance << length_bits, length_bits + distance_bits);
                at = run.end;
            }
        }
        put_literals(level, codes, lengths, &self.block[at..], &mut out);
        self.code.put(Symbol::plain(END), &mut out);
        out.put(0, 3);
        out.align();
        out.put(0xFFFF_0000, 32);
        out.finish()
    }

    /// RFC 1951, section 3.2.7.
    fn write_header(&self, out: &mut BitWriter<'_>) {
        const ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
        const DYNAMIC_AND_NOT_LAST: u64 = 0b100;
        let ordinary = without_last_zeros(&self.code.lengths);
        let distances = without_last_zeros(&self.distances.lengths);
        let symbols = abbreviate(&[ordinary, distances].concat());
        let mut counts = [0; ORDER.len()];
        symbols.iter().for_each(|symbol| counts[symbol.index] += 1);
        let code = Code::new(&counts, 7);
        let ordered = ORDER.map(|symbol| code.lengths[symbol]);
        let ordered = without_last_zeros(&ordered);

        out.put(DYNAMIC_AND_NOT_LAST, 3);
        out.put(ordinary.len() as u64 - 257, 5);
        out.put(distances.len() as u64 - 1, 5);
        out.put(ordered.len() as u64 - 4, 4);
        ordered.iter().for_each(|&bits| out.put(bits.into(), 3));
        symbols.into_iter().for_each(|symbol| code.put(symbol, out));
    }
}

fn without_last_zeros(lengths: &[u8]) -> &[u8] {
    &lengths[..lengths.iter().rposition(|&bits| bits > 0).map_or(0, |last| last + 1)]
}

/// Code lengths, with the symbols for repeats.
fn abbreviate(lengths: &[u8]) -> Vec<Symbol> {
    let mut symbols = Vec::with_capacity(lengths.len());
    let mut at = 0;
    while let Some(&bits) = lengths.get(at) {
        let same = lengths[at..].iter().take(if bits == 0 { 138 } else { 6 }).take_while(|&&next| next == bits).count();
        let repeat = |index, least, extra_bits| (Symbol { index, extra: (same - least) as u32, extra_bits }, same);
        let (symbol, covered) = match (bits, same) {
            (0, 11..) => repeat(18, 11, 7),
            (0, 3..) => repeat(17, 3, 3),
            (_, 3..) if at > 0 && lengths[at - 1] == bits => repeat(16, 3, 2),
            _ => (Symbol::plain(bits.into()), 1),
        };
        symbols.push(symbol);
        at += covered;
    }
    symbols
}

#[inline]
fn length_symbol(length: usize) -> Symbol {
    if length == MATCH_LENGTHS.end - 1 {
        return Symbol::plain(SYMBOLS - 1);
    }
    let symbol = bucket((length - MATCH_LENGTHS.start) as u32, 2);
    Symbol { index: END + 1 + symbol.index, ..symbol }
}

fn distance_symbol(distance: usize) -> Symbol {
    bucket(distance as u32 - 1, 1)
}

/// Lengths and distances are coded like small floats: the symbol has the magnitude, and `precision` more bits.
#[inline]
fn bucket(value: u32, precision: u32) -> Symbol {
    let extra_bits = (value | 1).ilog2().saturating_sub(precision);
    let index = ((extra_bits << precision) + (value >> extra_bits)) as usize;
    Symbol { index, extra: value & ((1 << extra_bits) - 1), extra_bits }
}
