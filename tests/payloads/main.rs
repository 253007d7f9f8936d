//! EXACT and BOUNDED, through the public API.

mod bounded;
mod data;
mod exact;
mod format;
mod reference;

use ndpress::{Coder, Context, DType, Result};

/// A coder for each level of this CPU, lowest first, on one thread.
fn at_each_level(name: &str) -> Vec<Coder> {
    let context = |cpu: &str| Context::new().with("threads", "1").unwrap().with("cpu", cpu).unwrap();
    let levels = ["scalar", "avx2", "avx512", "neon"].into_iter().map(|cpu| (cpu, context(cpu)));
    let available = levels.filter(|(cpu, context)| context.get("cpu").unwrap() == *cpu);
    available.map(|(_, context)| context.codec(name).unwrap()).collect()
}

fn with_threads(name: &str, threads: usize) -> Coder {
    Context::new().with("threads", &threads.to_string()).unwrap().codec(name).unwrap()
}

fn encode(coder: &Coder, dtype: DType, shape: &[usize], elements: &[u8]) -> Vec<u8> {
    coder.encode_new(dtype, shape, elements).unwrap().to_vec()
}

/// Decodes with a flat shape, since a payload must not need more.
fn decode(coder: &Coder, dtype: DType, count: usize, payload: &[u8]) -> Result<Vec<u8>> {
    let mut elements = vec![0xA5; count * dtype.size().unwrap()];
    coder.decode(dtype, &[count], payload, &mut elements).map(|()| elements)
}
