//! What must hold of any file that opens.

use std::io::Cursor;

use ndpress::format::{self, Choice};
use ndpress::{Array, Context, DType, Input, Memory, Order, Output, ReadOptions, Reader, Result, WriteOptions, Writer};

use crate::{MAX_BYTES, STRICT, TRUSTING, accepted, pick};

/// Opens a copy of `bytes`. With the option `one_pass` they come as a stream.
pub fn open(context: &Context, bytes: &[u8], settings: &[(&str, &str)]) -> Result<Reader> {
    let mut options = ReadOptions::new(context);
    settings.iter().try_for_each(|(key, value)| options.set(key, value))?;
    let input = match settings.contains(&("one_pass", "true")) {
        true => Input::stream(Cursor::new(bytes.to_vec())),
        false => Input::memory(Memory::copy_of(bytes)?),
    };
    Reader::with_options(input, &options).inspect(|reader| reader.tensors().iter().for_each(check_listed))
}

/// Callers trust a listing, also of a tensor that cannot be read.
fn check_listed(tensor: &ndpress::TensorInfo) {
    assert!(tensor.shape.len() <= ndpress::limits::MAX_RANK && tensor.strides.len() == tensor.shape.len());
    let count = tensor.shape.iter().try_fold(1isize, |count, &size| count.checked_mul(isize::try_from(size).ok()?));
    let count = count.expect("the number of elements overflows") as u128;
    assert!(isize::try_from(tensor.byte_len).is_ok());
    if tensor.dtype == DType::Utf8 {
        assert!(tensor.byte_len as u128 >= 8 * (count + 1), "the strings have no room for their offsets");
    } else if tensor.dtype != DType::Opaque || tensor.bits > 0 {
        assert_eq!(tensor.byte_len as u128, (count * u128::from(tensor.bits)).div_ceil(8));
    }
}

/// A writer to memory.
pub fn writer(format: &str) -> Writer {
    Writer::with_options(Output::memory(), &WriteOptions::new(&TRUSTING).with("format", format).unwrap()).unwrap()
}

/// Whether all that the file holds may be kept in memory at once.
pub fn is_small(reader: &Reader) -> bool {
    let tensors = reader.tensors().iter().map(|tensor| tensor.byte_len as u64);
    tensors.chain(reader.members().iter().map(|member| member.source_len)).fold(0, u64::saturating_add)
        <= MAX_BYTES as u64
}

/// The elements in row-major order.
pub fn elements(array: Result<Array>) -> Option<Vec<u8>> {
    accepted(array.and_then(|array| array.with_bytes(Order::C, <[u8]>::to_vec)))
}

/// Reads each tensor in every way, and checks that the ways agree. Returns the elements of those that can be read.
pub fn read_all(reader: &Reader) -> Vec<Option<Vec<u8>>> {
    let read = |(index, tensor): (usize, &ndpress::TensorInfo)| {
        let (whole, compressed) = (elements(reader.read(index)), elements(reader.read_compressed(index)));
        let start: Vec<usize> = tensor.shape.iter().map(|size| size / 2).collect();
        let shape: Vec<usize> = tensor.shape.iter().map(|size| size.div_ceil(2)).collect();
        let corner = elements(reader.read_box(index, &start, &shape));
        let whole = whole?;
        assert_eq!(whole.len(), tensor.byte_len);
        assert!(compressed.is_none_or(|compressed| compressed == whole), "read_compressed differs");
        if let Some(corner) = corner.filter(|_| !whole.is_empty() && tensor.dtype.size().is_some()) {
            let array = Array::from_memory(tensor.dtype, &tensor.shape, Order::C, Memory::from_vec(whole.clone()));
            let view =
                (0..shape.len()).fold(array, |view, axis| view?.slice(axis as isize, start[axis], shape[axis], 1));
            assert!(elements(view) == Some(corner), "read_box differs");
        }
        Some(whole)
    };
    reader.tensors().iter().enumerate().map(read).collect()
}

/// Converts to the format that `choice` stands for. If that is allowed, the result must hold the same tensors.
pub fn check_convert(reader: &Reader, tensors: &[Option<Vec<u8>>], choice: u8) {
    let writable: Vec<_> = format::formats().into_iter().filter(|format| format.writable).collect();
    let format = pick(&writable, choice).name;
    let Some(report) = accepted(format::convert(reader, writer(format), |_| Choice::Keep)) else { return };
    // The format has no place for a count, so it cannot say "none".
    if tensors.is_empty() && format == "binaryserde" {
        return;
    }
    let converted = open(&TRUSTING, &report.output.unwrap(), &[("format", format)]).expect(format);
    if tensors.iter().all(Option::is_some) && reader.tensors().iter().all(|tensor| tensor.dtype != DType::Opaque) {
        let mut found: Vec<_> = (0..converted.tensors().len()).map(|index| elements(converted.read(index))).collect();
        let mut tensors = tensors.to_vec();
        for (tensor, elements) in reader.tensors().iter().zip(&mut tensors) {
            // A graph stores every true as 1.
            if format == "samediff" && tensor.dtype == DType::Bool {
                elements.iter_mut().flatten().for_each(|byte| *byte = (*byte).min(1));
            }
        }
        found.sort();
        tensors.sort();
        assert!(found == tensors, "converting to {format} changed the tensors");
    }
}

/// Checks a file that is no archive. If it verifies, it must survive `compress` and `decompress`.
pub fn check_file(bytes: &[u8], reader: &Reader) {
    let (tensors, sound) = (read_all(reader), accepted(format::verify(reader)).is_some());
    if !is_small(reader) {
        return;
    }
    check_convert(reader, &tensors, bytes.len() as u8);
    let report = format::compress(reader, writer("ndp"), |_| Choice::Keep);
    let is_zip = matches!(reader.format(), "npz" | "dl4j");
    let Some(report) = (if sound && !is_zip { Some(report.unwrap()) } else { accepted(report) }) else { return };
    let archive = open(&TRUSTING, &report.output.unwrap(), &[]).unwrap();
    for (tensor, before) in reader.tensors().iter().zip(&tensors).filter(|(_, before)| before.is_some()) {
        assert!(elements(archive.read(&tensor.name)) == *before, "the archive has another {:?}", tensor.name);
    }
    let restored =
        format::decompress(&archive, Output::memory(), &WriteOptions::new(&TRUSTING)).unwrap().output.unwrap();
    if is_zip {
        let restored = open(&STRICT, &restored, &[("format", reader.format())]).unwrap();
        assert!(read_all(&restored) == tensors, "the restored zip file has other tensors");
    } else {
        assert!(*restored == *bytes, "the restored file differs");
    }
}

/// Reads `bytes` as they arrive. Returns the elements of all tensors, if nothing is refused.
pub fn read_in_one_pass(bytes: &[u8]) -> Option<Vec<Option<Vec<u8>>>> {
    let (mut reader, mut tensors) = (accepted(open(&STRICT, bytes, &[("one_pass", "true")]))?, Vec::new());
    while let Some(index) = accepted(reader.next_tensor())? {
        check_listed(&reader.tensors()[index]);
        tensors.push(Some(elements(reader.read(index))?));
    }
    Some(tensors)
}
