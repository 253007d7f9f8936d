//! Makes messages from dense elements.

use super::message::{self, HEADER_WORDS, JOB_ELEMENTS, JOB_WORDS, MessageFormat};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::threshold::{self as kernel, Steps, WORD_ELEMENTS, Word};
use crate::memory::Memory;
use crate::runtime::Runtime;

/// What to encode, checked before any element is touched.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    format: MessageFormat,
    count: usize,
    threshold: f32,
    steps: Steps,
}

impl Request {
    /// The sign of `threshold` does not matter.
    pub(crate) fn new(format: MessageFormat, dtype: DType, count: usize, threshold: f32) -> Result<Self> {
        message::check_elements(dtype, count)?;
        let steps = Steps::new(dtype, threshold.abs());
        let steps = if format == MessageFormat::Bitmap { steps } else { steps.without_half() };
        ensure!(
            steps.full.is_finite() && steps.half > 0.0,
            InvalidArgument,
            "the threshold is {threshold:e}, but its steps must be finite and not zero in {dtype}"
        );
        Ok(Self { format, count, threshold: threshold.abs(), steps })
    }

    /// Finds the steps that the elements take.
    pub(crate) fn select<'a>(self, runtime: &'a Runtime, src: &[u8]) -> Result<Selection<'a>> {
        let job_bytes = JOB_ELEMENTS * self.steps.dtype.width()?;
        let mut counts = vec![0; self.count.div_ceil(JOB_ELEMENTS)];
        let bitmap = Memory::filled(message::bitmap_len(self.count) * size_of::<Word>(), |bitmap| {
            let (header, words) = bitmap.as_chunks_mut().0.split_at_mut(HEADER_WORDS);
            header.copy_from_slice(&self.header(self.count));
            runtime.for_each(
                src.chunks(job_bytes).zip(words.chunks_mut(JOB_WORDS)).zip(&mut counts),
                || (),
                |(), ((elements, words), marked)| {
                    *marked = kernel::mark(runtime.level(), self.steps, elements, words);
                    Ok(())
                },
            )
        })?;
        Ok(Selection { runtime, request: self, counts, bitmap })
    }

    fn header(self, entries: usize) -> [Word; HEADER_WORDS] {
        [entries as u32, self.count as u32, self.threshold.to_bits(), self.format as u32].map(u32::to_le_bytes)
    }
}

/// The steps that some elements take, before anything is changed or sent.
pub(crate) struct Selection<'a> {
    runtime: &'a Runtime,
    request: Request,
    /// How many elements of each job take a step.
    counts: Vec<usize>,
    /// The steps, in the layout of a bitmap message.
    bitmap: Memory,
}

impl Selection<'_> {
    /// How many elements take a step.
    pub(crate) fn marked(&self) -> usize {
        self.counts.iter().sum()
    }

    /// Drops all steps but the first `boundary`.
    pub(crate) fn keep_first(&mut self, mut boundary: usize) -> Result<()> {
        let words = &mut self.bitmap.as_mut_slice()?.as_chunks_mut().0[HEADER_WORDS..];
        for (words, marked) in words.chunks_mut(JOB_WORDS).zip(&mut self.counts) {
            if *marked > boundary {
                *marked = boundary;
                keep_first_steps(words, boundary);
            }
            boundary -= *marked;
        }
        Ok(())
    }

    /// The length of the threshold message, in bytes.
    pub(super) fn threshold_len(&self) -> usize {
        (HEADER_WORDS + self.marked()) * size_of::<Word>()
    }

    /// Writes the threshold message to the start of `dst`.
    pub(super) fn write_threshold(&self, dst: &mut [u8]) -> Result<()> {
        let (header, mut rest) = dst.as_chunks_mut().0.split_at_mut(HEADER_WORDS);
        header.copy_from_slice(&self.request.header(self.marked()));
        let shares = self.counts.iter().map(|&marked| rest.split_off_mut(..marked).unwrap_or_default());
        self.runtime.for_each(
            self.words().chunks(JOB_WORDS).zip(shares).enumerate(),
            || (),
            |(), (index, (words, entries))| {
                kernel::list(self.runtime.level(), words, (index * JOB_ELEMENTS + 1) as u32, entries);
                Ok(())
            },
        )
    }

    /// Makes the message, and then subtracts its steps from the elements that they were found in.
    pub(crate) fn send(self, src: &mut [u8]) -> Result<Memory> {
        let listed = match self.request.format {
            MessageFormat::Threshold => Some(Memory::filled(self.threshold_len(), |dst| self.write_threshold(dst))?),
            MessageFormat::Bitmap => None,
        };
        message::apply_bitmap(self.runtime, self.request.steps.negated(), self.words(), src)?;
        Ok(listed.unwrap_or(self.bitmap))
    }

    fn words(&self) -> &[Word] {
        &self.bitmap.as_chunks().0[HEADER_WORDS..]
    }
}

fn keep_first_steps(words: &mut [Word], mut left: usize) {
    for at in 0..words.len() {
        let word = u32::from_le_bytes(words[at]);
        if let Some(first_dropped) = kernel::set_bits(kernel::marked(word)).nth(left) {
            let kept = (1 << first_dropped) - 1;
            words[at] = (word & (kept | kept << WORD_ELEMENTS)).to_le_bytes();
            return words[at + 1..].fill([0; 4]);
        }
        left -= kernel::marked(word).count_ones() as usize;
    }
}
