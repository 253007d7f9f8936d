//! Measures how far one tensor is from another, in bounded memory.

use std::sync::mpsc::sync_channel;

use bytemuck::cast_slice_mut;

use crate::array::convert::convert;
use crate::array::{Loss, Order};
use crate::dtype::DType;
use crate::error::{ErrorKind, Result, error};
use crate::file::Reader;
use crate::io::PIECE;
use crate::runtime::Runtime;
use crate::tensor::{Grid, Meter, OpenTensor, TensorInfo};

/// The most bytes of each tensor that are held at a time.
const WINDOW: usize = 32 * PIECE;
/// The elements that are widened at a time, to compare the values of two types.
const TILE: usize = 1024;

/// One of the two tensors.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub reader: &'a Reader,
    pub index: usize,
}

impl<'a> Side<'a> {
    fn info(self) -> &'a TensorInfo {
        &self.reader.tensors()[self.index]
    }

    fn open<T>(self, meter: &Meter, read: impl FnOnce(OpenTensor<'_>) -> Result<T>) -> Result<T> {
        self.reader.with_tensor(self.index, meter, read)
    }
}

#[derive(Default)]
pub(super) struct Distance {
    /// `None` if the elements cannot be compared one by one.
    pub changed_elements: Option<u64>,
    pub loss: Loss,
}

/// Gets the same elements of the first tensor and of the second.
type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

/// `None` if the two have the same type, shape and bits.
pub(super) fn compare(first: Side<'_>, second: Side<'_>, meter: &Meter) -> Result<Option<Distance>> {
    let (a, b) = (first.info(), second.info());
    let is_same_type = a.dtype == b.dtype && a.type_text == b.type_text;
    match (a.dtype.size(), b.dtype.size()) {
        (Some(a_width), Some(b_width)) if a.shape == b.shape => {
            let runtime = &first.reader.workspace().runtime;
            let (mut changed, mut loss) = (0, Loss::default());
            side_by_side(first, second, [a_width, b_width], meter, &mut |a_elements, b_elements| {
                changed += count_changed(runtime, a.dtype, a_elements, b.dtype, b_elements)?;
                loss = loss.merged(Loss::of(runtime, a.dtype, a_elements, b.dtype, b_elements)?);
                Ok(())
            })?;
            Ok((changed > 0 || !is_same_type).then_some(Distance { changed_elements: Some(changed), loss }))
        }
        _ if is_same_type && a.shape == b.shape && a.byte_len == b.byte_len => {
            let mut is_same = true;
            side_by_side(first, second, [1, 1], meter, &mut |a_bytes, b_bytes| {
                is_same &= a_bytes == b_bytes;
                Ok(())
            })?;
            Ok((!is_same).then(Distance::default))
        }
        _ => meter.advance(a.byte_len).map(|()| Some(Distance::default())),
    }
}

fn side_by_side(first: Side<'_>, second: Side<'_>, widths: [usize; 2], meter: &Meter, visit: Visit<'_>) -> Result<()> {
    let (a, b) = (first.info(), second.info());
    let is_same_order = a.axes == b.axes || a.dtype == DType::Opaque;
    if a.byte_len.max(b.byte_len) <= WINDOW || a.dtype == DType::Utf8 {
        visit(&whole(first, meter)?, &whole(second, meter.muted())?)
    } else if is_same_order {
        in_step(first, second, widths, meter, visit)
    } else {
        in_tiles(first, second, widths, meter, visit)
    }
}

fn whole(side: Side<'_>, meter: &Meter) -> Result<Vec<u8>> {
    side.open(meter, |tensor| {
        let mut bytes = vec![0; tensor.runtime.admit(tensor.info.byte_len as u64)?];
        tensor.fill(Order::C, &mut bytes).map(|()| bytes)
    })
}

/// Reads both from start to end. Each format pushes its pieces, so the second needs a thread of its own.
fn in_step(first: Side<'_>, second: Side<'_>, widths: [usize; 2], meter: &Meter, visit: Visit<'_>) -> Result<()> {
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(1);
        let other = std::thread::Builder::new().spawn_scoped(scope, move || {
            let send = |piece: &[u8]| sender.send(piece.to_vec()).map_err(|_| stopped());
            let send_all = &mut |piece: &[u8]| piece.chunks(PIECE).try_for_each(send);
            second.open(&Meter::silent(), |mut tensor| tensor.source.for_each_piece(send_all))
        })?;
        let (mut held, mut used) = (Vec::new(), 0);
        let mut compare_piece = move |mut piece: &[u8]| {
            while !piece.is_empty() {
                while used == held.len() {
                    (held, used) = (receiver.recv().map_err(|_| stopped())?, 0);
                }
                let count = (piece.len() / widths[0]).min((held.len() - used) / widths[1]);
                let (elements, rest) = piece.split_at(count * widths[0]);
                visit(elements, &held[used..][..count * widths[1]])?;
                (piece, used) = (rest, used + count * widths[1]);
            }
            Ok(())
        };
        let own = first.open(meter, |mut tensor| tensor.source.for_each_piece(&mut compare_piece));
        // The receiver goes with it, which ends the other thread if this one has failed.
        drop(compare_piece);
        match other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Err(error) if error.kind() != ErrorKind::Cancelled => Err(error),
            _ => own,
        }
    })
}

fn stopped() -> crate::Error {
    error!(Cancelled, "reading the other tensor has stopped")
}

/// For tensors that are stored in different orders. Tiles near a cube cut across both as little as they can.
fn in_tiles(first: Side<'_>, second: Side<'_>, widths: [usize; 2], meter: &Meter, visit: Visit<'_>) -> Result<()> {
    for side in [first, second].into_iter().filter(|side| side.info().stored_len < side.info().count() as u64) {
        // With zero strides, a few bytes of a file could keep this busy for years.
        side.reader.workspace().runtime.admit(side.info().byte_len as u64)?;
    }
    let mut tile = first.info().shape.clone();
    while tile.iter().product::<usize>() > WINDOW / widths[0].max(widths[1])
        && let Some(longest) = tile.iter_mut().max()
    {
        *longest = longest.div_ceil(2);
    }
    let tiles = Grid::tiles(first.info().shape.clone(), &tile)?;
    let mut buffers = [Vec::new(), Vec::new()];
    for tile in (0..tiles.len()).map(|index| tiles.segment(index)) {
        let sides = [(first, meter), (second, meter.muted())];
        for (((side, meter), buffer), width) in sides.into_iter().zip(&mut buffers).zip(widths) {
            buffer.resize(tile.count() * width, 0);
            side.open(meter, |mut tensor| tensor.fill_box(&tile.start, &tile.shape, Order::C, buffer))?;
        }
        visit(&buffers[0], &buffers[1])?;
    }
    Ok(())
}

/// Elements of one type differ if their bits do. Those of two types differ if their values do, with NaN like NaN.
fn count_changed(runtime: &Runtime, a_type: DType, a: &[u8], b_type: DType, b: &[u8]) -> Result<u64> {
    fn unequal<const WIDTH: usize>(a: &[u8], b: &[u8]) -> usize {
        a.as_chunks::<WIDTH>().0.iter().zip(b.as_chunks::<WIDTH>().0).filter(|(a, b)| a != b).count()
    }
    let (a_width, b_width) = (a_type.width()?, b_type.width()?);
    if a_type == b_type {
        return Ok(match a_width {
            1 => unequal::<1>(a, b),
            2 => unequal::<2>(a, b),
            4 => unequal::<4>(a, b),
            8 => unequal::<8>(a, b),
            _ => unequal::<16>(a, b),
        } as u64);
    }
    let is_complex = a_type.is_complex() || b_type.is_complex();
    let (wide, parts) = if is_complex { (DType::Complex128, 2) } else { (DType::Float64, 1) };
    let differs = |(a, b): (&f64, &f64)| a != b && !(a.is_nan() && b.is_nan());
    let (mut a_values, mut b_values) = (Vec::new(), Vec::new());
    let mut changed = 0;
    for (a, b) in a.chunks(TILE * a_width).zip(b.chunks(TILE * b_width)) {
        a_values.resize(a.len() / a_width * parts, 0f64);
        b_values.resize(a_values.len(), 0f64);
        convert(runtime, a_type, a, wide, cast_slice_mut(&mut a_values))?;
        convert(runtime, b_type, b, wide, cast_slice_mut(&mut b_values))?;
        let elements = a_values.chunks(parts).zip(b_values.chunks(parts));
        changed += elements.filter(|(a, b)| a.iter().zip(*b).any(differs)).count() as u64;
    }
    Ok(changed)
}
