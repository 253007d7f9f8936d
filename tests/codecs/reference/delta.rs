//! The deltas' part of the plain decoder, written from `docs/format-deltas.md` alone.

use std::collections::BTreeSet;

use ndpress::DType;
use twox_hash::XxHash3_128;

use super::{Input, merge, ones, unpack};

/// Every name that [`decode`] can note, besides those of plain payloads.
pub const STAGES: [&str; 12] = [
    "same",
    "itself",
    "bounded difference",
    "changes",
    "classes of changes",
    "values",
    "subtracted",
    "grid",
    "classes of symbols",
    "escaped words",
    "shifted difference",
    "shifted grid",
];

const ESCAPE: u64 = 0x80;

pub fn decode(dtype: DType, base: &[u8], delta: &[u8], met: &mut BTreeSet<&'static str>) -> Vec<u8> {
    if base.is_empty() && delta.is_empty() {
        return Vec::new();
    }
    let (bytes, checksum) = delta.split_last_chunk().unwrap();
    assert_eq!(crc32fast::hash(bytes).to_le_bytes(), *checksum);
    let mut input = Input { bytes, met };
    let [format, codec, code] = [(); 3].map(|()| input.number(1));
    assert!(format == 3 && (1..=3).contains(&codec) && code == dtype.code() as u64);
    let blocks = base.chunks(input.varint() * dtype.size().unwrap());
    let hash = |bytes: &[u8]| XxHash3_128::oneshot(bytes).to_le_bytes();
    assert_eq!(input.take(16), hash(&blocks.clone().flat_map(hash).collect::<Vec<_>>()));

    let (word, mut elements) = (Word::of(dtype), Vec::new());
    for base in blocks {
        let method = input.number(1);
        if input.note("same", method == 0) {
            elements.extend(base);
            continue;
        }
        let len = input.varint();
        let mut body = Input { bytes: input.take(len), met: input.met };
        if body.note("itself", method == 1) {
            elements.extend(super::decode(dtype, body.bytes, body.met));
            continue;
        }
        let words = if body.note("bounded difference", method == 3 && codec == 2) {
            body.bounded(dtype, base.len() / word.width, Some(base))
        } else {
            assert_eq!(method, 2);
            let mut base_words = Input { bytes: base, met: body.met };
            let base: Vec<u64> = (0..base.len() / word.width).map(|_| base_words.number(word.width)).collect();
            body.difference(word, &base)
        };
        assert!(body.bytes.is_empty());
        elements.extend(words.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(word.width)));
    }
    assert!(input.bytes.is_empty());
    elements
}

#[derive(Clone, Copy)]
struct Word {
    width: usize,
    /// The page's `M`, in a float.
    mantissa: Option<u64>,
}

impl Word {
    fn of(dtype: DType) -> Self {
        let mantissa = match dtype {
            DType::Float8E5M2 => Some(2),
            DType::Float8E4M3 => Some(3),
            DType::BFloat16 => Some(7),
            DType::Float16 => Some(10),
            DType::Float32 | DType::Complex64 => Some(23),
            DType::Float64 | DType::Complex128 => Some(52),
            _ => None,
        };
        Self { width: dtype.size().unwrap() / if dtype.is_complex() { 2 } else { 1 }, mantissa }
    }

    fn bits(self) -> u64 {
        8 * self.width as u64
    }

    fn top(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The number that a word stands for in two's complement. Wider numbers wrap.
    fn signed(self, word: u64) -> i64 {
        (word << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    fn key(self, word: u64) -> u8 {
        (word << (65 - self.bits()) >> 56) as u8
    }
}

impl Input<'_> {
    fn difference(&mut self, word: Word, base: &[u64]) -> Vec<u64> {
        let flags = self.number(1);
        assert!(flags < 8);
        let changed = match self.note("changes", flags & 4 != 0) {
            true => self.changes(word, base),
            false => vec![true; base.len()],
        };
        let part = |wanted: bool| -> Vec<u64> {
            base.iter().zip(&changed).filter(|(_, bit)| **bit == wanted).map(|(base, _)| *base).collect()
        };
        let (kept, base) = (part(false), part(true));
        assert!(!base.is_empty());
        self.met.insert(["values", "subtracted", "grid"][flags as usize % 4]);
        let words = match flags % 4 {
            0 => self.words(base.len(), word.width),
            1 => self.subtracted(word, &base),
            _ => self.grid(word, &base),
        };
        merge(&changed, kept, words)
    }

    fn changes(&mut self, word: Word, base: &[u64]) -> Vec<bool> {
        let count = self.number(1) as usize;
        let cuts = self.take(count);
        assert!(count <= 7 && cuts.windows(2).all(|pair| pair[0] < pair[1]));
        self.note("classes of changes", count > 0);
        let class = |base: &u64| cuts.iter().filter(|&&cut| word.key(*base) >= cut).count();
        let mut part = |index| self.mask(base.iter().filter(|base| class(base) == index).count()).into_iter();
        let mut parts: Vec<_> = (0..=count).map(&mut part).collect();
        base.iter().map(|base| parts[class(base)].next().unwrap()).collect()
    }

    fn subtracted(&mut self, word: Word, base: &[u64]) -> Vec<u64> {
        let s = self.number(1);
        assert!(s <= word.mantissa.unwrap_or(word.bits() - 1));
        self.note("shifted difference", s > 0);
        let flip = |x: u64| if word.mantissa.is_some() && x & word.top() != 0 { x ^ (word.top() - 1) >> s } else { x };
        let differences = self.words(base.len(), word.width);
        let moved = |(&base, difference)| flip(flip((word.signed(base) >> s) as u64).wrapping_add(difference)) << s;
        base.iter().zip(differences).map(moved).collect()
    }

    fn grid(&mut self, word: Word, base: &[u64]) -> Vec<u64> {
        let (s, exponent, cut) = (self.number(1), self.varint() as i64, self.number(1) as u8);
        let m = word.mantissa.unwrap() - s;
        assert!(exponent >= 1 && exponent < (word.top() >> (m + s)) as i64);
        self.note("shifted grid", s > 0);
        self.note("classes of symbols", cut > 0);
        let len = self.varint();
        let mut low_bits = unpack(self.take(len), 8 * len).into_iter();
        let is_high: Vec<bool> = base.iter().map(|&base| word.key(base) >= cut).collect();
        let high_count = ones(&is_high);
        let symbols = merge(&is_high, self.some_words(base.len() - high_count, 1), self.some_words(high_count, 1));
        let escape_count = symbols.iter().filter(|&&symbol| symbol == ESCAPE).count();
        let mut escapes = self.some_words(escape_count, word.width).into_iter();
        self.note("escaped words", escape_count > 0);

        let restore = |(&base, symbol): (&u64, u64)| {
            if symbol == ESCAPE {
                return escapes.next().unwrap();
            }
            let a = ((base & !word.top()) >> s) as i64;
            let e = (a >> m).min(exponent);
            let c = (a - ((e - 1) << m)).unbounded_shr((exponent - e) as u32);
            let c = if base & word.top() != 0 { !c } else { c };
            let c = word.signed(c.wrapping_add((symbol as i8).into()) as u64);
            let (sign, c) = if c < 0 { (word.top(), !c) } else { (0, c) };
            let k = m as i64 - i64::from(c.clamp(1, 1 << m).ilog2());
            let low: i64 = (0..k).map(|bit| i64::from(low_bits.next().unwrap()) << bit).sum();
            let a = (c << k).wrapping_add((exponent - 1 - k) << m).wrapping_add(low);
            (a as u64) << s & (word.top() - 1) | sign
        };
        let words = base.iter().zip(symbols).map(restore).collect();
        assert!(low_bits.len() < 8 && !low_bits.any(|bit| bit));
        words
    }

    /// A run of words, which takes no room if there are none.
    fn some_words(&mut self, count: usize, width: usize) -> Vec<u64> {
        if count == 0 { Vec::new() } else { self.words(count, width) }
    }
}
