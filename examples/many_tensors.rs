//! Times archives of 10,000 and 100,000 small tensors. The second should take about ten times as long.

use std::time::Instant;

use ndpress::{Array, Output, Reader, WriteOptions, Writer};

/// The best seconds to write and to read, and the bytes in the archive.
fn measure(count: usize) -> ndpress::Result<(f64, f64, u64)> {
    let (folder, tensor) = (tempfile::tempdir()?, Array::from_slice(&[0.5f32, -1.25, 3.0, 7.5], &[2, 2])?);
    let (path, options) = (folder.path().join("many.ndp"), WriteOptions::default().with("sync", "false")?);
    let names: Vec<String> = (0..count).map(|at| format!("layer.{at}.weight")).collect();
    let (mut writing, mut reading) = (f64::MAX, f64::MAX);
    for _ in 0..5 {
        let start = Instant::now();
        let mut writer = Writer::with_options(Output::path(&path), &options)?;
        names.iter().try_for_each(|name| writer.write(name, &tensor))?;
        writer.finish()?;
        writing = writing.min(start.elapsed().as_secs_f64());

        let start = Instant::now();
        let reader = Reader::open(&path)?;
        names.iter().try_for_each(|name| reader.read(name).map(drop))?;
        reading = reading.min(start.elapsed().as_secs_f64());
    }
    Ok((writing, reading, path.metadata()?.len()))
}

fn main() -> ndpress::Result<()> {
    let (few, many) = (measure(10_000)?, measure(100_000)?);
    println!("write: {:.3} s and {:.3} s, {:.1} times as long", few.0, many.0, many.0 / few.0);
    println!("read: {:.3} s and {:.3} s, {:.1} times as long", few.1, many.1, many.1 / few.1);
    println!("{} bytes for each tensor of 16 bytes, with its name", many.2 / 100_000);
    Ok(())
}
