//! The JMH benchmark's yardstick: EXACT on one thread, in a process without a JVM.
//!
//! It loads a tensor, and then for each `e` or `d` on standard input encodes or decodes it once and echoes the
//! letter. So JMH times both sides in the same way.

use std::io::{Read, Write, stdin, stdout};
use std::{env, error::Error};

use ndpress::{Context, Memory, Order, Reader};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, name] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: native-exact FILE TENSOR".into());
    };
    let context = Context::new().with("threads", "1")?;
    let array = Reader::open(path)?.read(name.as_str())?;
    let (exact, dtype, shape) = (context.codec("EXACT")?, array.dtype(), array.shape());
    let (mut plain, mut payload) = (vec![0; array.byte_len()?], vec![0; exact.bound(dtype, shape)?]);
    array.copy_to(Order::C, &mut plain)?;
    let written = exact.encode(dtype, shape, &plain, &mut payload)?;

    let mut out = stdout().lock();
    for letter in stdin().lock().bytes() {
        let letter = letter?;
        match letter {
            b'e' => drop(exact.encode(dtype, shape, &plain, &mut payload)?),
            b'd' => exact.decode(dtype, shape, &payload[..written], &mut plain)?,
            _ => return Err("each request is e or d".into()),
        }
        out.write_all(&[letter])?;
        out.flush()?;
    }
    Ok(())
}
