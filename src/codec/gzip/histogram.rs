//! How often each byte occurs in a block. Counting them all would take longer than coding them.

/// Each half of a block is sampled in this many stretches of this length.
const STRETCHES: usize = 32;
const STRETCH: usize = 192;

/// The counts in a sample of each half of a block.
pub(super) struct ByteSample {
    halves: [[u32; 256]; 2],
    /// Whether the block was so short that every byte was counted.
    is_complete: bool,
}

impl ByteSample {
    pub(super) fn of(block: &[u8]) -> Self {
        let (first, second) = block.split_at(block.len() / 2);
        let share = (second.len() / STRETCHES).next_multiple_of(16).max(STRETCH);
        Self { halves: [count(first, share), count(second, share)], is_complete: share == STRETCH }
    }

    /// Weights for a code that has room, at little cost, for the bytes that the sample missed.
    pub(super) fn weights(&self) -> [u32; 256] {
        std::array::from_fn(|byte| (4 * (self.halves[0][byte] + self.halves[1][byte])).max((!self.is_complete).into()))
    }

    /// About the bits a byte that a code for each half would save: a chi-squared statistic, less what chance gives.
    pub(super) fn drift(&self) -> f32 {
        let (mut excess, mut total) = (0, 0);
        for (&first, &second) in self.halves[0].iter().zip(&self.halves[1]) {
            let (sum, difference) = ((first + second) as f32, first as f32 - second as f32);
            // Whole numbers can be summed on vectors.
            excess += (16.0 * (difference * difference - sum) / sum.max(1.0)) as i32;
            total += first + second;
        }
        excess as f32 / 16.0 / (2.0 * std::f32::consts::LN_2 * total.max(1) as f32)
    }
}

/// Counts one stretch in each `share` of bytes.
fn count(bytes: &[u8], share: usize) -> [u32; 256] {
    // Four tables keep the processor from waiting on one common byte's count.
    let mut tables = [[0u16; 256]; 4];
    for (index, share) in bytes.chunks(share).enumerate() {
        // Each stretch starts later in its share than the last, so that they do not all see the same columns.
        let start = (index * STRETCH) % (share.len().saturating_sub(STRETCH) + 1);
        let (fours, rest) = share[start..share.len().min(start + STRETCH)].as_chunks::<4>();
        let mut add =
            |bytes: &[u8]| tables.iter_mut().zip(bytes).for_each(|(table, &byte)| table[usize::from(byte)] += 1);
        fours.iter().for_each(|four| add(four));
        add(rest);
    }
    std::array::from_fn(|byte| tables.iter().map(|table| u32::from(table[byte])).sum())
}
