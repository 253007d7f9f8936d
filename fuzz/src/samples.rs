//! The data from which ndpress writes the seeds.

use ndpress::{Array, Coder, Context, DType, Memory, Order, Output, WriteOptions, Writer};

use crate::TRUSTING;

/// How many kinds of data [`elements`] makes.
pub const KINDS: usize = 7;

/// Elements that lead the encoders to one of their stages: noise, waves, ramps, zeros, repeats and so on.
pub fn elements(kind: usize, dtype: DType, count: usize) -> Vec<u8> {
    moved(kind, dtype, count, 0.0)
}

/// [`elements`] after a step of training. The higher `fineness` is, the smaller the step.
pub fn stepped(kind: usize, dtype: DType, count: usize, fineness: u8) -> Vec<u8> {
    moved(kind, dtype, count, 16.0 / 2_f64.powi((fineness % 64).into()))
}

fn moved(kind: usize, dtype: DType, count: usize, step: f64) -> Vec<u8> {
    let noise = |at: usize| {
        let mixed = (at as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as f64 / f64::from(1 << 23) - 1.0
    };
    let value = |at: usize| match kind {
        0 => noise(at).powi(3) * 20.0,
        1 => (at as f64 / 40.0).sin() * 100.0,
        2 => at as f64,
        3 => f64::from(noise(at) > 0.7) * noise(at + count) * 50.0,
        4 => noise(at % 37) * 100.0,
        5 => 1.0,
        _ => [f64::NAN, f64::INFINITY, -0.0, 1e30].get(at % 61).copied().unwrap_or(noise(at % 20) + at as f64),
    };
    let width = dtype.size().unwrap();
    let bytes = |value: f64| match dtype {
        DType::Float16 => ndpress::f16::from_f64(value).to_bits().into(),
        DType::BFloat16 => ndpress::bf16::from_f64(value).to_bits().into(),
        DType::Float32 => (value as f32).to_bits().into(),
        DType::Float64 => value.to_bits().into(),
        DType::Bool => (value > 0.0).into(),
        _ => value as i128,
    };
    let moved = |at: usize| if step == 0.0 { value(at) } else { value(at) + step * noise(at + 2 * count) };
    (0..count).flat_map(|at| bytes(moved(at)).to_le_bytes().into_iter().take(width)).collect()
}

/// An array of [`elements`].
pub fn array(kind: usize, dtype: DType, shape: &[usize], order: Order) -> Array {
    Array::from_memory(dtype, shape, order, Memory::from_vec(elements(kind, dtype, shape.iter().product()))).unwrap()
}

/// Small arrays of many types and layouts, and one by each codec.
pub fn arrays() -> Vec<Array> {
    let mut arrays: Vec<_> = fixed_types().iter().map(|&dtype| array(0, dtype, &[2, 3], Order::C)).collect();
    for shape in [&[][..], &[0], &[3, 0, 2], &[5], &[2, 3, 4], &[12, 20]] {
        arrays.push(array(1, DType::Float32, shape, Order::F));
    }
    arrays.push(array(2, DType::Int32, &[2, 3, 4], Order::C).permute(&[1, 2, 0]).unwrap());
    arrays.push(Array::from_strings(&["a", "", "größe"], &[3]).unwrap());
    let floats = array(0, DType::Float32, &[4, 10], Order::C);
    arrays.extend(coders(&TRUSTING).iter().map(|coder| coder.compress(&floats).unwrap()));
    arrays
}

/// The types that codecs take.
pub fn fixed_types() -> Vec<DType> {
    DType::ALL.iter().copied().filter(|dtype| dtype.size().is_some()).collect()
}

/// Every codec, with the options that it cannot go without.
pub fn coders(context: &Context) -> Vec<Coder> {
    context.codecs().into_iter().map(|coder| coder.clone().with("abs_error", "0.01").unwrap_or(coder)).collect()
}

/// The file that `write` makes with these options, unless the format cannot hold it.
pub fn file(settings: &[(&str, &str)], write: impl FnOnce(&mut Writer) -> ndpress::Result<()>) -> Option<Vec<u8>> {
    let options =
        settings.iter().try_fold(WriteOptions::new(&TRUSTING), |options, (key, value)| options.with(key, value));
    let mut writer = Writer::with_options(Output::memory(), &options.unwrap()).unwrap();
    write(&mut writer).and_then(|()| writer.finish()).ok().map(|memory| memory.unwrap().to_vec())
}

/// Each of the [`arrays`] in each of these formats, under every option that changes the bytes.
pub fn files(formats: &[&str]) -> Vec<Vec<u8>> {
    let (mut files, second) = (Vec::new(), array(2, DType::Float64, &[1, 3], Order::C));
    for &format in formats {
        let names = if format == "dl4j" { ["coefficients", "updaterState"] } else { ["features", "labels"] };
        for option in [("era", "a"), ("era", "b"), ("era", "c"), ("deflate", "true")] {
            files.extend(arrays().iter().filter_map(|array| {
                file(&[("format", format), option], |writer| {
                    writer.set_metadata("configuration.json", "{}").ok();
                    writer.write(names[0], array)?;
                    writer.write(names[1], &second).or(Ok(()))
                })
            }));
        }
    }
    files.sort();
    files.dedup();
    files
}
