//! The stages for measured data and plain bytes, from `docs/format-stages.md` alone.

use super::{Input, merge, ones};

fn truncate(word: u64, width: usize) -> u64 {
    word & u64::MAX >> (64 - 8 * width)
}

impl Input<'_> {
    /// A body of EXACT.
    pub(super) fn exact(&mut self, count: usize, width: usize) -> Vec<u64> {
        if self.note("ranges", self.bytes[0] == 0x44) {
            assert_eq!(width, 1);
            self.take(1);
            return self.ranges(count).into_iter().map(u64::from).collect();
        }
        self.run(count, width)
    }

    fn run(&mut self, count: usize, width: usize) -> Vec<u64> {
        if self.bytes[0] < 0x40 {
            return self.words(count, width);
        }
        let first = self.number(1);
        let holes = self.note("holes", first & 8 != 0).then(|| (self.number(width), self.mask(count)));
        let mask = holes.as_ref().map(|(_, mask)| &mask[..]);
        let (name, words) = match first {
            0x48 => ("unmapped", self.integers(count, width, mask)),
            0x41 | 0x49 => ("scaled", self.scaled(count, width, mask)),
            0x42 | 0x4A => ("table", self.table(count, width, mask)),
            0x43 | 0x4B => ("shifted", self.shifted(count, width, mask)),
            _ => panic!("first byte {first}"),
        };
        self.met.insert(name);
        match holes {
            Some((fill, mask)) => {
                words.into_iter().zip(mask).map(|(word, bit)| if bit { word } else { fill }).collect()
            }
            None => words,
        }
    }

    fn integers(&mut self, count: usize, width: usize, mask: Option<&[bool]>) -> Vec<u64> {
        let Some(mask) = mask else { return self.words(count, width) };
        let lags: Vec<usize> = (0..self.number(1)).map(|_| self.varint()).collect();
        assert!(lags.len() <= 3 && lags.iter().all(|lag| (1..count).contains(lag)));
        self.note("lags across holes", !lags.is_empty());
        let mut integers = merge(mask, vec![0; count - ones(mask)], self.words(ones(mask), width));
        for lag in lags.into_iter().rev() {
            for index in 0..count {
                let own = if mask[index] { integers[index] } else { 0 };
                let above = if index < lag { 0 } else { integers[index - lag] };
                integers[index] = truncate(own.wrapping_add(above), width);
            }
        }
        integers
    }

    fn scaled(&mut self, count: usize, width: usize, mask: Option<&[bool]>) -> Vec<u64> {
        let (narrow, least, group) = (self.number(1) as usize, self.number(4) as i32, self.varint());
        assert!([4, 8].contains(&width) && [1, 2, 4].contains(&narrow) && (count.min(64)..=count).contains(&group));
        let groups = count.div_ceil(group);
        self.note("grids", groups > 1);
        let numbers: Vec<f64> = self.words(3 * groups, 8).into_iter().map(f64::from_bits).collect();
        let largest = if width == 4 { f32::MAX.into() } else { f64::MAX };
        assert!(numbers.iter().all(|number| number.abs() <= largest));
        let mut words = self.integers(count, narrow, mask);
        for (at, word) in words.iter_mut().enumerate() {
            let [step, offset, divisor] = [0, 1, 2].map(|column| numbers[column * groups + at / group]);
            assert!(step > 0.0 && divisor >= 1.0);
            self.note("divided", divisor > 1.0);
            let point = (f64::from(least.wrapping_add(*word as i32)) * step + offset) / divisor;
            *word = if width == 4 { (point as f32).to_bits().into() } else { point.to_bits() };
        }
        let corrected = self.number(1);
        assert!(corrected <= 1);
        if self.note("corrected", corrected == 1) {
            for (word, x) in words.iter_mut().zip(self.integers(count, width, mask)) {
                let corrected = if x % 2 == 0 { word.wrapping_add(x / 2) } else { word.wrapping_sub(x / 2 + 1) };
                *word = truncate(corrected, width);
            }
        }
        words
    }

    fn table(&mut self, count: usize, width: usize, mask: Option<&[bool]>) -> Vec<u64> {
        let (channels, stride, entries) = (self.number(1) as usize, self.varint(), self.varint());
        assert!((1..=4).contains(&channels) && (1..=count).contains(&stride));
        assert!((1..=65536.min(count / channels)).contains(&entries));
        self.note("channels", channels > 1);
        let tables = self.words(channels * entries, width);
        let tables: Vec<&[u64]> = tables.chunks(entries).collect();
        let narrow = if self.note("wide ranks", entries > 256) { 2 } else { 1 };
        let ranks = self.integers(count, narrow, mask);
        ranks.into_iter().enumerate().map(|(at, rank)| tables[at / stride % channels][rank as usize]).collect()
    }

    fn shifted(&mut self, count: usize, width: usize, mask: Option<&[bool]>) -> Vec<u64> {
        let bits = self.number(1) as usize;
        assert!((1..8 * width).contains(&bits));
        let integers = self.integers(count, (width - bits / 8).next_power_of_two(), mask);
        integers.into_iter().map(|integer| truncate(integer << bits, width)).collect()
    }

    fn ranges(&mut self, len: usize) -> Vec<u8> {
        const WIDTHS: [usize; 7] = [1, 2, 2, 4, 4, 8, 8];
        // For each kind, where each of its words starts.
        let mut places: [Vec<usize>; 7] = Default::default();
        let mut filled = 0;
        while filled < len {
            let (kind, count) = (self.number(1) as usize, self.varint());
            assert!(count > 0 && filled + count * WIDTHS[kind] <= len);
            places[kind].extend((0..count).map(|index| filled + index * WIDTHS[kind]));
            filled += count * WIDTHS[kind];
        }
        let mut bytes = vec![0; len];
        for (kind, places) in places.iter().enumerate() {
            let (width, mut left) = (WIDTHS[kind], &places[..]);
            while !left.is_empty() {
                self.note("several parts", left.len() < places.len());
                let part = left.split_off(..self.varint()).unwrap();
                self.note("scattered part", part[part.len() - 1] - part[0] > (part.len() - 1) * width);
                let is_big_endian = self.note("big-endian", [2, 4, 6].contains(&kind));
                for (&at, word) in part.iter().zip(self.run(part.len(), width)) {
                    bytes[at..at + width].copy_from_slice(&word.to_le_bytes()[..width]);
                    if is_big_endian {
                        bytes[at..at + width].reverse();
                    }
                }
            }
        }
        bytes
    }
}
