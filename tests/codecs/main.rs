//! The codecs, through the public API.

mod bitround;
mod bounded;
mod casts;
mod data;
mod deltas;
mod every_codec;
mod exact;
mod floats;
mod frames;
mod golden;
mod gzip;
mod interpolation;
mod loss;
mod lossy_deltas;
mod measured;
mod payload_format;
mod plain_bytes;
mod quant;
mod reference;
mod threshold;
mod updates;

use ndpress::{Coder, Context, DType, Result};

fn coder(name: &str, cpu: &str, threads: usize) -> Coder {
    Context::new().with("cpu", cpu).unwrap().with("threads", &threads.to_string()).unwrap().codec(name).unwrap()
}

/// A coder for each level of this CPU, lowest first, on one thread.
fn at_each_level(name: &str) -> Vec<Coder> {
    let present = |cpu: &&str| Context::new().with("cpu", cpu).unwrap().get("cpu").unwrap() == *cpu;
    ["scalar", "avx2", "avx512", "neon"].into_iter().filter(present).map(|cpu| coder(name, cpu, 1)).collect()
}

fn with_threads(name: &str, threads: usize) -> Coder {
    coder(name, "auto", threads)
}

fn names() -> impl Iterator<Item = String> {
    Context::new().codecs().into_iter().map(|coder| coder.name())
}

/// Sets the option that a codec cannot do without.
fn ready(coder: Coder) -> Coder {
    if coder.name() == "BOUNDED" { coder.with("abs_error", "0.3").unwrap() } else { coder }
}

fn encode(coder: &Coder, dtype: DType, shape: &[usize], elements: &[u8]) -> Vec<u8> {
    coder.encode_new(dtype, shape, elements).unwrap().to_vec()
}

/// Decodes with a flat shape, since a payload must not need more.
fn decode(coder: &Coder, dtype: DType, count: usize, payload: &[u8]) -> Result<Vec<u8>> {
    let mut elements = vec![0xA5; count * dtype.size().unwrap()];
    coder.decode(dtype, &[count], payload, &mut elements).map(|()| elements)
}
