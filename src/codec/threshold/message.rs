//! The layout of a message, its checks, and adding it into dense elements.

use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::kernel::threshold::{self as kernel, Steps, WORD_ELEMENTS, Word};
use crate::runtime::Runtime;

/// The number of entries, the number of elements, the threshold and the format.
pub(super) const HEADER_WORDS: usize = 4;

/// One thread's job.
pub(super) const JOB_ELEMENTS: usize = 256 << 10;
pub(super) const JOB_WORDS: usize = JOB_ELEMENTS / WORD_ELEMENTS;

/// The last word of the header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MessageFormat {
    Threshold = 0,
    Bitmap = 1,
}

/// The words in a bitmap message of `count` elements.
pub(super) fn bitmap_len(count: usize) -> usize {
    HEADER_WORDS + count / WORD_ELEMENTS + 1
}

/// The words in a message with this header, unless the header contradicts itself.
pub(crate) fn message_len([entries, elements, _, format]: [i32; HEADER_WORDS]) -> Option<usize> {
    let entries_fit = (0..=elements).contains(&entries);
    match format {
        0 if entries_fit => Some(HEADER_WORDS + entries as usize),
        1 if entries_fit && entries == elements => Some(bitmap_len(elements as usize)),
        _ => None,
    }
}

/// Checks that a message can stand for such elements.
pub(super) fn check_elements(dtype: DType, count: usize) -> Result<()> {
    ensure!(dtype.is_float(), Unsupported, "a gradient must be float16, bfloat16, float32 or float64, not {dtype}");
    ensure!(
        count <= i32::MAX as usize,
        Limit,
        "the gradient has {count} elements, but a message holds at most {}; encode it in slices",
        i32::MAX
    );
    Ok(())
}

/// A message that was checked against its target, so that adding it cannot fail halfway.
pub(crate) struct Message<'a> {
    format: MessageFormat,
    steps: Steps,
    body: &'a [Word],
    ascending: bool,
}

impl<'a> Message<'a> {
    /// `mismatch` is the kind of error for a sound message that is meant for another length.
    pub(crate) fn check(bytes: &'a [u8], dtype: DType, count: usize, mismatch: ErrorKind) -> Result<Self> {
        check_elements(dtype, count)?;
        let have = bytes.len();
        let (header, body) =
            bytes.as_chunks().0.split_first_chunk::<HEADER_WORDS>().ok_or_else(|| {
                error!(Corrupt, "the message is cut short: it has {have} bytes, but its header takes 16")
            })?;
        let header @ [entries, elements, threshold, format] = header.map(i32::from_le_bytes);
        let format = match format {
            0 => MessageFormat::Threshold,
            1 => MessageFormat::Bitmap,
            _ => return Err(error!(Corrupt, "the message's format is {format}, not 0 (threshold) or 1 (bitmap)")),
        };
        let words = message_len(header);
        let words =
            words.ok_or_else(|| error!(Corrupt, "the message claims {entries} entries for {elements} elements"))?;
        if elements != count as i32 {
            return Err(Error::new(
                mismatch,
                format!("the message is for {elements} elements, but the target has {count}"),
            ));
        }
        let need = words as u64 * size_of::<Word>() as u64;
        let fault = if (have as u64) < need { "cut short" } else { "too long" };
        ensure!(have as u64 == need, Corrupt, "the message is {fault}: it has {have} bytes, but should have {need}");
        let threshold = f32::from_bits(threshold as u32);
        let steps = Steps::new(dtype, threshold);
        ensure!(steps.full.is_finite(), Corrupt, "the message's threshold, {threshold:e}, is not finite in {dtype}");

        let ascending = match format {
            MessageFormat::Threshold => check_entries(body, count as u32)?,
            MessageFormat::Bitmap => {
                let last = kernel::marked(u32::from_le_bytes(body[count / WORD_ELEMENTS]));
                ensure!(last >> (count % WORD_ELEMENTS) == 0, Corrupt, "the bitmap marks more than {count} elements");
                true
            }
        };
        Ok(Self { format, steps, body, ascending })
    }

    /// Adds the steps to the elements that the message was checked for.
    pub(crate) fn add_to(&self, runtime: &Runtime, target: &mut [u8]) -> Result<()> {
        if self.format == MessageFormat::Bitmap {
            return apply_bitmap(runtime, self.steps, self.body, target);
        }
        if !self.ascending || self.body.len() < JOB_WORDS {
            kernel::scatter(self.steps, self.body, 1, target);
            return Ok(());
        }
        let entries_before =
            |job: usize| self.body.partition_point(|&entry| position(entry) as usize <= job * JOB_ELEMENTS);
        runtime.for_each(
            target.chunks_mut(JOB_ELEMENTS * self.steps.dtype.width()?).enumerate(),
            || (),
            |(), (job, elements)| {
                let entries = &self.body[entries_before(job)..entries_before(job + 1)];
                kernel::scatter(self.steps, entries, (job * JOB_ELEMENTS + 1) as u32, elements);
                Ok(())
            },
        )
    }
}

/// Adds the steps of a bitmap's words to `target`.
pub(super) fn apply_bitmap(runtime: &Runtime, steps: Steps, words: &[Word], target: &mut [u8]) -> Result<()> {
    runtime.for_each(
        target.chunks_mut(JOB_ELEMENTS * steps.dtype.width()?).zip(words.chunks(JOB_WORDS)),
        || (),
        |(), (elements, words)| {
            kernel::apply(runtime.level(), steps, words, elements);
            Ok(())
        },
    )
}

/// Checks that every entry names an element, and returns whether they ascend. ND4J's come in any order.
fn check_entries(entries: &[Word], count: u32) -> Result<bool> {
    // A fold has no early exit, so it runs on vectors.
    let pairs = entries.iter().zip(entries.iter().skip(1));
    let ascending = pairs.fold(true, |ascending, (&entry, &next)| ascending & (position(entry) <= position(next)));
    let outside = |entry: &&Word| position(**entry).wrapping_sub(1) >= count;
    let stray = if ascending {
        entries.first().into_iter().chain(entries.last()).find(outside)
    } else {
        entries.iter().find(outside)
    };
    match stray.copied().map(i32::from_le_bytes) {
        Some(entry) => Err(error!(Corrupt, "the message has the entry {entry}, but its elements are 1 to {count}")),
        None => Ok(ascending),
    }
}

fn position(entry: Word) -> u32 {
    i32::from_le_bytes(entry).unsigned_abs()
}
