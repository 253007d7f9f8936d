//! ND4J's formats, read and written in memory.

mod corpus;
mod descriptor;
mod streams;

use ndpress::format::{self, Choice};
use ndpress::{Context, Input, Memory, Output, ReadOptions, Reader, Result, WriteOptions, Writer};

fn open_in(context: &Context, format: &str, file: &[u8]) -> Result<Reader> {
    Reader::with_options(Input::memory(Memory::copy_of(file)?), &ReadOptions::new(context).with("format", format)?)
}

fn open(format: &str, file: &[u8]) -> Reader {
    open_in(Context::global(), format, file).unwrap()
}

fn writer(format: &str, era: &str) -> Writer {
    let options = WriteOptions::default().with("format", format).unwrap().with("era", era).unwrap();
    Writer::with_options(Output::memory(), &options).unwrap()
}

fn converted(reader: &Reader, format: &str, era: &str) -> Vec<u8> {
    format::convert(reader, writer(format, era), |_| Choice::Keep).unwrap().output.unwrap().to_vec()
}

/// The file, after a trip through an archive.
fn packed_and_restored(reader: &Reader) -> Vec<u8> {
    let archive = format::compress(reader, writer("ndp", "c"), |_| Choice::Keep).unwrap().output.unwrap();
    let restored = format::decompress(&open("auto", &archive), Output::memory(), &WriteOptions::default());
    restored.unwrap().output.unwrap().to_vec()
}

/// The name and the content of each entry of a zip file.
fn entries(zip: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    let entry = |index| {
        let (mut file, mut content) = (archive.by_index(index).unwrap(), Vec::new());
        std::io::copy(&mut file, &mut content).unwrap();
        (file.name().unwrap().into_owned(), content)
    };
    (0..zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap().len()).map(entry).collect()
}
