//! A plain decoder, written from `docs/format-payloads.md` alone. It panics on what the page forbids.

mod bounded;
pub mod delta;
mod stages;

use std::collections::BTreeSet;

use ndpress::DType;

/// Reads from the front of `bytes`, and notes the name of each stage that it meets.
struct Input<'a> {
    bytes: &'a [u8],
    met: &'a mut BTreeSet<&'static str>,
}

/// Every name that [`decode`] can note.
pub const STAGES: [&str; 38] = [
    "raw",
    "lag",
    "three lags",
    "folded",
    "gathered",
    "masked",
    "paired",
    "stored",
    "constant",
    "huffman",
    "escape",
    "wide leaf",
    "zstd",
    "partitioned",
    "holes",
    "lags across holes",
    "unmapped",
    "scaled",
    "grids",
    "divided",
    "corrected",
    "table",
    "channels",
    "wide ranks",
    "shifted",
    "ranges",
    "big-endian",
    "scattered part",
    "several parts",
    "lossless",
    "quantized",
    "outliers",
    "interpolated",
    "cubic",
    "several runs",
    "weighted",
    "gaps",
    "interpolated outliers",
];

pub fn decode(dtype: DType, payload: &[u8], met: &mut BTreeSet<&'static str>) -> Vec<u8> {
    let size = dtype.size().unwrap();
    let width = if dtype.is_complex() { size / 2 } else { size };
    let (mut input, mut elements) = (Input { bytes: payload, met }, Vec::new());
    while !input.bytes.is_empty() {
        let chunk = input.bytes;
        let (format, count, len) = (input.number(1), input.varint(), input.varint());
        let body = input.take(len);
        let crc = crc32fast::hash(&chunk[..chunk.len() - input.bytes.len()]);
        assert_eq!(input.number(4), u64::from(crc));
        if len == count * size {
            input.met.insert("raw");
            elements.extend(body);
            continue;
        }
        let mut body = Input { bytes: body, met: input.met };
        let words = match format {
            1 => body.exact(count * size / width, width),
            2 => body.bounded(dtype, count, None),
            _ => panic!("format {format}"),
        };
        assert!(body.bytes.is_empty());
        elements.extend(words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(width)));
    }
    elements
}

fn merge<T>(mask: &[bool], clear: Vec<T>, set: Vec<T>) -> Vec<T> {
    let mut parts = [clear.into_iter(), set.into_iter()];
    mask.iter().map(|&bit| parts[usize::from(bit)].next().unwrap()).collect()
}

fn ones(mask: &[bool]) -> usize {
    mask.iter().filter(|&&bit| bit).count()
}

fn unpack(bytes: &[u8], count: usize) -> Vec<bool> {
    let mut bits: Vec<bool> = bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1)).collect();
    assert!(!bits.split_off(count).contains(&true));
    bits
}

/// A leaf of the Huffman tree. The escape has no symbols.
struct Leaf {
    depth: u32,
    symbols: Vec<u8>,
}

impl<'a> Input<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.bytes.split_off(..len).unwrap()
    }

    fn number(&mut self, len: usize) -> u64 {
        self.take(len).iter().zip(0..).map(|(&byte, index)| u64::from(byte) << (8 * index)).sum()
    }

    fn varint(&mut self) -> usize {
        let byte = self.number(1) as usize;
        if byte < 128 { byte } else { byte - 128 + 128 * self.varint() }
    }

    fn bits(&mut self, count: usize) -> Vec<bool> {
        unpack(self.take(count.div_ceil(8)), count)
    }

    fn mask(&mut self, count: usize) -> Vec<bool> {
        unpack(&self.plane(count.div_ceil(8)), count)
    }

    fn note(&mut self, stage: &'static str, is_met: bool) -> bool {
        self.met.extend(is_met.then_some(stage));
        is_met
    }

    fn words(&mut self, count: usize, width: usize) -> Vec<u64> {
        let flags = self.number(1);
        assert!(flags < 64);
        let lags: Vec<usize> = (0..flags & 3).map(|_| self.varint()).collect();
        self.note("lag", !lags.is_empty());
        self.note("three lags", lags.len() == 3);
        let center = self.note("folded", flags & 4 != 0).then(|| self.number(width));
        let mask = self.note("masked", flags & 16 != 0).then(|| self.mask(count));
        let mut planes: Vec<Vec<u8>> = Vec::new();
        if self.note("paired", flags & 32 != 0) {
            let pairs = self.plane(2 * count);
            planes.extend([0, 1].map(|first| pairs.iter().copied().skip(first).step_by(2).collect()));
        }
        while planes.len() < width {
            planes.push(match &mask {
                Some(mask) => self.parts(mask),
                None => self.plane(count),
            });
        }
        if self.note("gathered", flags & 8 != 0) {
            let [.., next, top] = &mut planes[..] else { panic!("one-byte words have no exponent") };
            for (top, next) in top.iter_mut().zip(next) {
                (*top, *next) = (*next & 0x80 | *top >> 1, *top << 7 | *next & 0x7F);
            }
        }
        let mut words: Vec<u64> =
            (0..count).map(|index| (0..width).map(|byte| u64::from(planes[byte][index]) << (8 * byte)).sum()).collect();
        if let Some(center) = center {
            for word in &mut words {
                *word = center.wrapping_add(if *word % 2 == 0 { *word / 2 } else { !(*word / 2) });
            }
        }
        for lag in lags {
            (lag..count).for_each(|index| words[index] = words[index].wrapping_add(words[index - lag]));
        }
        words.iter().map(|word| word & u64::MAX >> (64 - 8 * width)).collect()
    }

    fn parts(&mut self, mask: &[bool]) -> Vec<u8> {
        merge(mask, self.plane(mask.len() - ones(mask)), self.plane(ones(mask)))
    }

    fn plane(&mut self, count: usize) -> Vec<u8> {
        if count == 0 {
            return Vec::new();
        }
        let coder = self.number(1) as usize;
        self.met.insert(["stored", "constant", "huffman", "zstd", "partitioned"][coder]);
        let bytes = match coder {
            0 => self.take(count).to_vec(),
            1 => self.take(1).repeat(count),
            2 => {
                let leaves = self.leaves();
                (0..count).step_by(65536).flat_map(|at| self.node(&leaves, 0, 65536.min(count - at))).collect()
            }
            3 => {
                let len = self.varint();
                zstd::decode_all(self.take(len)).unwrap()
            }
            _ => {
                let mask = self.mask(count);
                self.parts(&mask)
            }
        };
        assert_eq!(bytes.len(), count);
        bytes
    }

    fn leaves(&mut self) -> Vec<Leaf> {
        let mut nibbles = self.bytes.iter().flat_map(|byte| [byte & 15, byte >> 4]);
        let (mut lengths, mut used, mut sum) = (Vec::new(), 0_usize, 0.0);
        while sum < 1.0 {
            let length = u32::from(nibbles.next().unwrap());
            lengths.push(length);
            used += 1;
            if length == 0 {
                lengths.extend(vec![0; nibbles.next().unwrap().into()]);
                used += 1;
            } else {
                sum += 1.0 / f64::from(1 << length);
            }
        }
        assert!(sum == 1.0 && lengths.len() <= 257);
        self.take(used.div_ceil(2));
        let mut leaves = Vec::new();
        for length in 1..=15 {
            let mut symbols: Vec<u8> =
                (1..lengths.len()).filter(|&entry| lengths[entry] == length).map(|entry| (entry - 1) as u8).collect();
            while let Some(bits) = symbols.len().checked_ilog2() {
                leaves.push(Leaf { depth: length - bits, symbols: symbols.drain(..1 << bits).collect() });
            }
        }
        if lengths[0] > 0 {
            leaves.push(Leaf { depth: lengths[0], symbols: Vec::new() });
        }
        leaves.sort_by_key(|leaf| leaf.depth);
        leaves
    }

    fn node(&mut self, leaves: &[Leaf], depth: u32, count: usize) -> Vec<u8> {
        if let [Leaf { symbols, .. }] = leaves {
            if symbols.is_empty() {
                self.note("escape", count > 0);
                return self.take(count).to_vec();
            }
            self.note("wide leaf", symbols.len() > 16);
            let mut indices = vec![0; count];
            for _ in 0..symbols.len().ilog2() {
                indices
                    .iter_mut()
                    .zip(self.bits(count))
                    .for_each(|(index, bit)| *index = 2 * *index + usize::from(bit));
            }
            return indices.into_iter().map(|index| symbols[index]).collect();
        }
        let share = |leaves: &[Leaf]| leaves.iter().map(|leaf| 1.0 / f64::from(1 << (leaf.depth - depth))).sum::<f64>();
        let (left, right) = leaves.split_at((1..).find(|&half| share(&leaves[..half]) == 0.5).unwrap());
        let mask = self.bits(count);
        merge(&mask, self.node(left, depth + 1, count - ones(&mask)), self.node(right, depth + 1, ones(&mask)))
    }
}
