//! The conversions, a vector at a time.

use super::{NumberFormat, reference};
use crate::dtype::minifloat::{E3M4, E4M3, E5M2, Minifloat};
use crate::kernel::lanes::{Kernel, Lanes};
use crate::kernel::stream::{Fence, Line};

/// Calls `$call` with `$format` as a constant, so that each format gets a loop of its own.
macro_rules! specialize {
    ($format:ident => $call:expr) => {
        specialize!($format => $call; Float64 Float64RoundedTwice Float32 Float16 BFloat16 E3M4 E4M3 E5M2 Int8 UInt8 Int16)
    };
    ($format:ident => $call:expr; $($variant:ident)+) => {
        match $format {
            $(NumberFormat::$variant => {
                let $format = NumberFormat::$variant;
                $call
            })+
        }
    };
}

pub(super) struct Widen<'a> {
    pub from: NumberFormat,
    pub src: &'a [u8],
    pub floats: &'a mut [u8],
}

impl Kernel for Widen<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { from, src, floats } = self;
        specialize!(from => convert::<L>(from, src, NumberFormat::Float32, floats));
    }
}

pub(super) struct Narrow<'a> {
    pub floats: &'a [u8],
    pub to: NumberFormat,
    pub dst: &'a mut [u8],
}

impl Kernel for Narrow<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { floats, to, dst } = self;
        specialize!(to => convert::<L>(NumberFormat::Float32, floats, to, dst));
    }
}

/// Converts between float32 and a narrower format, with non-temporal stores.
pub(super) struct Stream<'a> {
    pub from: NumberFormat,
    pub src: &'a [u8],
    pub to: NumberFormat,
    pub lines: &'a mut [Line],
}

impl Kernel for Stream<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { from, src, to, lines } = self;
        if to == NumberFormat::Float32 {
            specialize!(from => stream::<L>(from, src, NumberFormat::Float32, lines));
        } else {
            specialize!(to => stream::<L>(NumberFormat::Float32, src, to, lines));
        }
    }
}

#[inline(always)]
fn stream<L: Lanes>(from: NumberFormat, src: &[u8], to: NumberFormat, lines: &mut [Line]) {
    let (count, _fence) = (size_of::<Line>() / to.width(), Fence);
    for (values, line) in src.chunks_exact(count * from.width()).zip(lines) {
        let mut converted = Line([0; _]);
        for at in (0..count).step_by(L::COUNT) {
            narrow(widen::<L>(from, &values[at * from.width()..]), to, &mut converted.0[at * to.width()..]);
        }
        // SAFETY: the fence is dropped on the way out.
        unsafe { line.stream::<L>(&converted.0) };
    }
}

#[inline(always)]
fn convert<L: Lanes>(from: NumberFormat, src: &[u8], to: NumberFormat, dst: &mut [u8]) {
    let count = dst.len() / to.width();
    // The reference has no branch for float64, so the compiler makes vector code of it.
    if L::COUNT == 1 || count < L::COUNT || from.width() == 8 || to.width() == 8 {
        for (value, place) in src.chunks_exact(from.width()).zip(dst.chunks_exact_mut(to.width())) {
            reference::narrow(reference::widen(from, value), to, place);
        }
        return;
    }
    for (values, place) in src.chunks_exact(L::COUNT * from.width()).zip(dst.chunks_exact_mut(L::COUNT * to.width())) {
        narrow(widen::<L>(from, values), to, place);
    }
    if !count.is_multiple_of(L::COUNT) {
        // The last vector overlaps the one before it.
        let last = count - L::COUNT;
        narrow(widen::<L>(from, &src[last * from.width()..]), to, &mut dst[last * to.width()..]);
    }
}

#[inline(always)]
fn widen<L: Lanes>(from: NumberFormat, bytes: &[u8]) -> L {
    match from {
        NumberFormat::Float64 | NumberFormat::Float64RoundedTwice => unreachable!("float64 does not fit a lane"),
        NumberFormat::Float32 => L::load(bytes),
        NumberFormat::Float16 => L::load_f16(bytes),
        NumberFormat::BFloat16 => L::load_u16(bytes).shift_left(16),
        NumberFormat::E3M4 => from_minifloat(L::load_u8(bytes), E3M4),
        NumberFormat::E4M3 => from_minifloat(L::load_u8(bytes), E4M3),
        NumberFormat::E5M2 => from_minifloat(L::load_u8(bytes), E5M2),
        NumberFormat::Int8 => L::load_u8(bytes).shift_left(24).shift_right_signed(24).int_to_float(),
        NumberFormat::UInt8 => L::load_u8(bytes).int_to_float(),
        NumberFormat::Int16 => L::load_u16(bytes).shift_left(16).shift_right_signed(16).int_to_float(),
    }
}

#[inline(always)]
fn narrow<L: Lanes>(values: L, to: NumberFormat, bytes: &mut [u8]) {
    match to {
        NumberFormat::Float64 | NumberFormat::Float64RoundedTwice => unreachable!("float64 does not fit a lane"),
        NumberFormat::Float32 => values.store(bytes),
        NumberFormat::Float16 => values.store_f16(bytes),
        NumberFormat::BFloat16 => to_bfloat16(values).store_u16(bytes),
        NumberFormat::E3M4 => to_minifloat(values, E3M4).store_u8(bytes),
        NumberFormat::E4M3 => to_minifloat(values, E4M3).store_u8(bytes),
        NumberFormat::E5M2 => to_minifloat(values, E5M2).store_u8(bytes),
        NumberFormat::Int8 => to_integer(values, i8::MIN.into(), i8::MAX.into()).store_u8(bytes),
        NumberFormat::UInt8 => to_integer(values, 0.0, u8::MAX.into()).store_u8(bytes),
        NumberFormat::Int16 => to_integer(values, i16::MIN.into(), i16::MAX.into()).store_u16(bytes),
    }
}

#[inline(always)]
fn to_integer<L: Lanes>(values: L, low: f32, high: f32) -> L {
    values.if_nan(L::splat(0.0), values).clamp(low, high).to_int()
}

#[inline(always)]
fn to_bfloat16<L: Lanes>(values: L) -> L {
    let odd = values.shift_right(16).and(L::splat_int(1));
    let rounded = values.add_int(L::splat_int(0x7FFF)).add_int(odd);
    values.if_nan(values.sign().or(L::splat_int(QUIET_NAN)), rounded).shift_right(16)
}

const FRACTION_BITS: u32 = 23;
const EXPONENT: u32 = 0xFF << FRACTION_BITS;
const QUIET_NAN: u32 = 0x7FC0_0000;

/// Added to a code that is shifted into a float32's fields, this gives its value, unless that is subnormal.
#[inline(always)]
fn rebias(format: Minifloat) -> u32 {
    ((127 - format.bias()) as u32) << FRACTION_BITS
}

/// The code is in the low byte.
#[inline(always)]
fn to_minifloat<L: Lanes>(values: L, format: Minifloat) -> L {
    let dropped = FRACTION_BITS - format.fraction_bits;
    let smallest_normal = rebias(format) + (1 << FRACTION_BITS);
    let top = if format.saturates { format.largest } else { format.infinity };
    let magnitude = values.abs();
    let clamped = magnitude.min_int(L::splat_int((u32::from(top) << dropped) + rebias(format)));

    // A float addition does the rounding. The other addend is so large that its last bit is one step
    // of the format, and its low bits are the code that the steps count from.
    let binade = clamped.and(L::splat_int(EXPONENT)).max_int(L::splat_int(smallest_normal));
    let offset = (dropped << FRACTION_BITS) - (smallest_normal >> dropped);
    let code = clamped.add(binade.add_int(binade.shift_right(dropped)).add_int(L::splat_int(offset)));

    let (infinity, nan) = (L::splat_int(format.infinity.into()), L::splat_int(format.nan.into()));
    let sign = values.shift_right(24).and(L::splat_int(0x80));
    if format.saturates {
        magnitude.if_above_int(L::splat(f32::MAX), values.if_nan(nan, infinity), code).or(sign)
    } else {
        values.if_nan(nan, code.or(sign))
    }
}

#[inline(always)]
fn from_minifloat<L: Lanes>(codes: L, format: Minifloat) -> L {
    let magnitude = codes.and(L::splat_int(0x7F));
    let as_normal = magnitude.shift_left(FRACTION_BITS - format.fraction_bits).add_int(L::splat_int(rebias(format)));
    // A subnormal has no leading one and twice the step. Of the two readings the right one is the lower.
    let smallest_normal = L::splat_int(rebias(format) + (1 << FRACTION_BITS));
    let finite = as_normal.min_int(as_normal.add(as_normal).sub(smallest_normal));

    let (largest, nan) = (L::splat_int(format.largest.into()), L::splat_int(QUIET_NAN));
    let sign = codes.shift_left(24).sign();
    if format.infinity == format.nan {
        return magnitude.if_above_int(largest, nan, finite).or(sign);
    }
    let number = magnitude.if_above_int(largest, L::splat(f32::INFINITY), finite).or(sign);
    magnitude.if_above_int(
        L::splat_int(format.infinity.into()),
        if format.saturates { nan.or(sign) } else { nan },
        number,
    )
}
