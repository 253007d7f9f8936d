//! Times the codecs in turns, so that noise hits all alike.

use std::time::{Duration, Instant};

use ndpress::{Array, CodecKind, Coder, ErrorKind, Loss, Memory, Order};

use crate::failure::Failure;

const ROUNDS: usize = 7;
/// A codec that has taken this long sits the remaining rounds out.
const BUDGET: Duration = Duration::from_millis(400);
/// Shorter work is repeated, since the clock is too coarse for it.
const SHORTEST_TIMING: Duration = Duration::from_micros(200);

pub struct Row {
    pub name: String,
    pub options: Vec<(String, String)>,
    /// An error if the codec refuses this data, as Q8_0 refuses NaN.
    pub outcome: ndpress::Result<Figures>,
}

#[derive(Default)]
pub struct Figures {
    pub ratio: f64,
    /// `None` for a lossless codec, whose bytes have been compared.
    pub loss: Option<Loss>,
    pub compress_gb_s: f64,
    pub decompress_gb_s: f64,
    spent: Duration,
}

/// The memory copy's row, then each codec's. All write to the same memory, which is already mapped.
pub fn measure(array: &Array, coders: &[Coder], threads: usize) -> Result<Vec<Row>, Failure> {
    let (dtype, shape, len) = (array.dtype(), array.shape(), array.byte_len()?);
    let room = coders.iter().filter_map(|coder| coder.bound(dtype, shape).ok()).fold(len, usize::max);
    let (mut payload, mut decoded) = (Memory::zeroed(room)?, Memory::zeroed(len)?);
    let (payload, decoded) = (payload.as_mut_slice()?, decoded.as_mut_slice()?);
    payload.fill(1);
    let row = |name, options: &[_]| Row { name, options: options.to_vec(), outcome: Ok(Figures::default()) };
    let mut rows = vec![row("memory copy".to_owned(), &[])];
    rows.extend(coders.iter().map(|coder| row(coder.name(), coder.settings())));
    for round in 0..ROUNDS {
        for (row, coder) in rows.iter_mut().zip([None].into_iter().chain(coders.iter().map(Some))) {
            let Some(figures) = row.outcome.as_mut().ok().filter(|figures| figures.spent < BUDGET) else { continue };
            if round == 0 {
                decoded.fill(0xA5);
            }
            let start = Instant::now();
            let encoded = array.with_bytes(Order::C, |src| {
                timed(|| match coder {
                    Some(coder) => coder.encode(dtype, shape, src, payload),
                    None => Ok(copy(src, &mut payload[..len], threads)),
                })
            })?;
            let (written, compress) = match encoded {
                Err(refusal)
                    if matches!(
                        refusal.kind(),
                        ErrorKind::InvalidArgument | ErrorKind::Unsupported | ErrorKind::Limit
                    ) =>
                {
                    row.outcome = Err(refusal);
                    continue;
                }
                other => other?,
            };
            let ((), decompress) = timed(|| match coder {
                Some(coder) => coder.decode(dtype, shape, &payload[..written], decoded),
                None => {
                    copy(&payload[..len], decoded, threads);
                    Ok(())
                }
            })?;
            figures.spent += start.elapsed();
            figures.ratio = len as f64 / written as f64;
            figures.compress_gb_s = figures.compress_gb_s.max(len as f64 / compress / 1e9);
            figures.decompress_gb_s = figures.decompress_gb_s.max(len as f64 / decompress / 1e9);
            if round == 0 {
                figures.loss = check(array, decoded, coder.map_or(CodecKind::Lossless, Coder::kind))
                    .map_err(|failure| failure.within(&row.name))?;
            }
        }
    }
    Ok(rows)
}

fn check(original: &Array, decoded: &[u8], kind: CodecKind) -> Result<Option<Loss>, Failure> {
    if kind == CodecKind::Lossy {
        let result = Array::from_memory(original.dtype(), original.shape(), Order::C, Memory::copy_of(decoded)?)?;
        return Ok(Some(Loss::between(original, &result)?));
    }
    if original.with_bytes(Order::C, |bytes| bytes == decoded)? {
        Ok(None)
    } else {
        Err(Failure::data("the round trip changed the data"))
    }
}

/// The result of `work`, and the seconds that one run of it takes.
fn timed<T>(mut work: impl FnMut() -> ndpress::Result<T>) -> ndpress::Result<(T, f64)> {
    let (start, mut runs) = (Instant::now(), 0.0);
    loop {
        let value = work()?;
        runs += 1.0;
        let elapsed = start.elapsed();
        if elapsed >= SHORTEST_TIMING {
            return Ok((value, elapsed.as_secs_f64() / runs));
        }
    }
}

/// The C library's `memcpy`, with a share for each thread if the data is large.
fn copy(src: &[u8], dst: &mut [u8], threads: usize) -> usize {
    let share = src.len().div_ceil(threads).max(4 << 20);
    let mut shares = src.chunks(share).zip(dst.chunks_mut(share));
    std::thread::scope(|scope| {
        let own = shares.next();
        shares.for_each(|(src, dst)| drop(scope.spawn(|| dst.copy_from_slice(src))));
        own.into_iter().for_each(|(src, dst)| dst.copy_from_slice(std::hint::black_box(src)));
    });
    src.len()
}
