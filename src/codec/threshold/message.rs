//! The layout of a message, its checks, and adding it into dense elements.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::kernel::stream;
use crate::kernel::threshold::{self as kernel, Steps, WORD_ELEMENTS, Word, position};
use crate::memory::Memory;
use crate::runtime::Runtime;

/// The number of entries, the number of elements, the threshold and the format.
pub(super) const HEADER_WORDS: usize = 4;

/// One thread's job.
pub(super) const JOB_ELEMENTS: usize = 256 << 10;
pub(super) const JOB_WORDS: usize = JOB_ELEMENTS / WORD_ELEMENTS;

/// A list with an entry for one element in so many, or more, is faster to add as a bitmap.
const DENSE: usize = 20;

/// The bytes that are decoded at a time, in the first-level cache.
const PIECE: usize = 2048;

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
    form: Form,
    steps: Steps,
    body: Body<'a>,
}

/// What the words of a checked message are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Bitmap,
    AscendingEntries,
    /// ND4J's come in any order.
    AnyEntries,
}

enum Body<'a> {
    Borrowed(&'a [Word]),
    Owned(Memory),
}

impl<'a> Message<'a> {
    /// `mismatch` is the kind of error for a sound message that is meant for another length.
    pub(crate) fn check(
        runtime: &Runtime,
        bytes: &'a [u8],
        dtype: DType,
        count: usize,
        mismatch: ErrorKind,
    ) -> Result<Self> {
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

        let form = match format {
            MessageFormat::Threshold => {
                if body.len() >= count / DENSE
                    && let Some(bitmap) = as_bitmap(runtime, body, count)?
                {
                    return Ok(Self { form: Form::Bitmap, steps, body: Body::Owned(bitmap) });
                }
                check_entries(body, count as u32)?
            }
            MessageFormat::Bitmap => {
                let last = kernel::marked(u32::from_le_bytes(body[count / WORD_ELEMENTS]));
                ensure!(last >> (count % WORD_ELEMENTS) == 0, Corrupt, "the bitmap marks more than {count} elements");
                Form::Bitmap
            }
        };
        Ok(Self { form, steps, body: Body::Borrowed(body) })
    }

    /// The same message, apart from the bytes that it was read from.
    pub(crate) fn into_owned(self) -> Result<Message<'static>> {
        let words = match self.body {
            Body::Borrowed(words) => Memory::copy_of(words.as_flattened())?,
            Body::Owned(words) => words,
        };
        Ok(Message { form: self.form, steps: self.steps, body: Body::Owned(words) })
    }

    /// Adds the steps to the elements that the message was checked for.
    pub(crate) fn add_to(&self, runtime: &Runtime, target: &mut [u8]) -> Result<()> {
        let words = self.words();
        match self.form {
            Form::Bitmap => apply_bitmap(runtime, self.steps, words, target),
            Form::AscendingEntries if words.len() >= JOB_WORDS => self.each_job(runtime, target, |job, elements| {
                kernel::scatter(self.steps, entries_of_job(words, job), first_position(job), elements);
            }),
            Form::AscendingEntries | Form::AnyEntries => {
                kernel::scatter(self.steps, words, 1, target);
                Ok(())
            }
        }
    }

    /// Writes what [`add_to`](Self::add_to) makes of zeros.
    pub(super) fn write_to(&self, runtime: &Runtime, target: &mut [u8]) -> Result<()> {
        let (level, words, width) = (runtime.level(), self.words(), self.steps.dtype.width()?);
        match self.form {
            Form::Bitmap => self.each_job(runtime, target, |job, elements| {
                kernel::expand(level, self.steps, &words[job * JOB_WORDS..], elements);
            }),
            Form::AscendingEntries if stream::pays(level, target.len()) => {
                self.each_job(runtime, target, |job, elements| {
                    let mut entries = entries_of_job(words, job);
                    stream::fill(level, elements, PIECE, &mut |offset, piece| {
                        let first = first_position(job) + (offset / width) as u32;
                        let end = first + (piece.len() / width) as u32;
                        let inside = entries.iter().take_while(|&&entry| position(entry) < end).count();
                        piece.fill(0);
                        kernel::scatter(self.steps, entries.split_off(..inside).unwrap_or_default(), first, piece);
                    });
                })
            }
            Form::AscendingEntries | Form::AnyEntries => {
                self.each_job(runtime, target, |_, elements| elements.fill(0))?;
                self.add_to(runtime, target)
            }
        }
    }

    fn each_job(&self, runtime: &Runtime, target: &mut [u8], work: impl Fn(usize, &mut [u8]) + Sync) -> Result<()> {
        runtime.for_each(
            target.chunks_mut(JOB_ELEMENTS * self.steps.dtype.width()?).enumerate(),
            || (),
            |(), (job, elements)| {
                work(job, elements);
                Ok(())
            },
        )
    }

    fn words(&self) -> &[Word] {
        match &self.body {
            Body::Borrowed(words) => words,
            Body::Owned(words) => words.as_chunks().0,
        }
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

/// Those of ascending entries that name an element of a job.
fn entries_of_job(entries: &[Word], job: usize) -> &[Word] {
    let before = |job: usize| entries.partition_point(|&entry| position(entry) as usize <= job * JOB_ELEMENTS);
    entries.get(before(job)..before(job + 1)).unwrap_or_default()
}

fn first_position(job: usize) -> u32 {
    (job * JOB_ELEMENTS + 1) as u32
}

/// The bitmap of the same steps, if the entries strictly ascend and each names one of `count` elements.
fn as_bitmap(runtime: &Runtime, entries: &[Word], count: usize) -> Result<Option<Memory>> {
    if entries.last().is_none_or(|&last| position(last) as usize > count) {
        return Ok(None);
    }
    let placed = AtomicUsize::new(0);
    let bitmap = Memory::filled(count.div_ceil(WORD_ELEMENTS) * size_of::<Word>(), |bitmap| {
        runtime.for_each(
            bitmap.as_chunks_mut().0.chunks_mut(JOB_WORDS).enumerate(),
            || (),
            |(), (job, words)| {
                let entries = entries_of_job(entries, job);
                if kernel::unlist(runtime.level(), entries, first_position(job), words) {
                    placed.fetch_add(entries.len(), Ordering::Relaxed);
                }
                Ok(())
            },
        )
    })?;
    // A job takes only positions of its own, so no entry is counted twice.
    Ok((placed.into_inner() == entries.len()).then_some(bitmap))
}

/// Checks that every entry names an element.
fn check_entries(entries: &[Word], count: u32) -> Result<Form> {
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
        None => Ok(if ascending { Form::AscendingEntries } else { Form::AnyEntries }),
    }
}
