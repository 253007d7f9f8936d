//! A sorted sample of words, each far from the next.

use crate::codec::exact::info::WordInfo;
use crate::codec::exact::sample::spread;

pub(super) struct Sample<'a> {
    info: &'a WordInfo,
    /// The words' sort keys, rising.
    keys: Vec<u64>,
}

impl<'a> Sample<'a> {
    /// Where the points of a sample lie.
    pub fn places(count: usize, points: usize) -> impl Iterator<Item = usize> + Clone {
        spread(count, points.min(count), 1)
    }

    pub fn take(info: &'a WordInfo, words: &[u8], points: usize) -> Self {
        Self::at(info, words, Self::places(words.len() / info.width, points))
    }

    pub fn at(info: &'a WordInfo, words: &[u8], places: impl Iterator<Item = usize>) -> Self {
        let mut keys = Vec::with_capacity(places.size_hint().1.unwrap_or(0));
        keys.extend(places.filter_map(|at| info.word(words, at)).map(|word| info.sort_key(word)));
        keys.sort_unstable();
        Self { info, keys }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Each distinct word in the order of their values, and how often it occurs.
    pub fn counts(&self) -> impl Iterator<Item = (u64, usize)> {
        self.keys.chunk_by(u64::eq).map(|equal| (self.info.word_of_key(equal[0]), equal.len()))
    }

    pub fn remove(&mut self, word: Option<u64>) {
        if let Some(key) = word.map(|word| self.info.sort_key(word)) {
            self.keys.retain(|&other| other != key);
        }
    }

    /// The distinct finite values, rising.
    pub fn distinct_values(&self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.len());
        values.extend(self.keys.iter().map(|&key| self.info.value(self.info.word_of_key(key))));
        values.retain(|value| value.is_finite());
        values.dedup();
        values
    }

    /// The bits that are set in any of the words.
    pub fn used_bits(&self) -> u64 {
        self.keys.iter().fold(0, |used, &key| used | self.info.word_of_key(key))
    }

    /// The pairs of points that have the same word.
    pub fn equal_pairs(&self) -> usize {
        self.counts().map(|(_, seen)| seen * (seen - 1) / 2).sum()
    }

    /// About how many distinct words there are among all, by Chao's estimator: the more of them were seen only once,
    /// and the fewer twice, the more were not seen.
    pub fn estimate_distinct(&self) -> usize {
        let mut seen = [0_usize; 3];
        self.counts().for_each(|(_, times)| seen[times.min(3) - 1] += 1);
        let [once, twice, more] = seen;
        once + twice + more + once * once.saturating_sub(1) / (2 * (twice + 1))
    }
}
