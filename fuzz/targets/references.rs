//! An archive with duplicates, views and differences, together with its chain of bases.
//!
//! An input is one byte for the way to read it, and then files, each after its length in two bytes. The first is the
//! archive, and the others are its bases. A fuzzing build heeds neither checksums nor the hashes in deltas.
#![no_main]

use std::io::Cursor;

use ndpress::format::{self, Choice, Task};
use ndpress::{Array, DType, Input, Memory, Order, Output, ReadOptions, Reader, WriteOptions, Writer};
use ndpress_fuzz::archives::{decompress, with_plain_index};
use ndpress_fuzz::reading::{check_convert, elements, is_small, open, read_all};
use ndpress_fuzz::{STRICT, TRUSTING, accepted, samples, sow};

const WAYS: u8 = 6;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let Some((way, mut rest)) = bytes.split_first() else { return };
    let mut files = std::iter::from_fn(|| {
        let (len, after) = rest.split_first_chunk()?;
        let file;
        (file, rest) = after.split_at(after.len().min(u16::from_le_bytes(*len).into()));
        Some(file)
    });
    let Some(archive) = files.next().filter(|archive| !archive.is_empty()) else { return };
    let bases = files.filter_map(|file| accepted(open(&STRICT, file, &[]))).filter(is_small).collect();
    let family = Family { archive, bases };
    match way % WAYS {
        0 => family.read(archive, &[]),
        1 => family.read(archive, &[("salvage", "true")]),
        // Without its end, the records count and not the index.
        2 => family.read(&archive[..archive.len() - 1], &[("salvage", "true")]),
        3 => family.pipe(),
        4 => family.rebase(),
        _ => family.extend(),
    };
});

struct Family<'a> {
    archive: &'a [u8],
    bases: Vec<Reader>,
}

fn memory(bytes: &[u8]) -> Input {
    Input::memory(Memory::copy_of(bytes).unwrap())
}

impl Family<'_> {
    fn open(&self, input: Input, settings: &[(&str, &str)]) -> Option<Reader> {
        let mut options = ReadOptions::new(&STRICT).with("format", "ndp").unwrap();
        settings.iter().for_each(|(key, value)| options.set(key, value).unwrap());
        self.bases.iter().for_each(|base| options.add_base(base).unwrap());
        accepted(Reader::with_options(input, &options)).filter(is_small)
    }

    /// The tensors' elements, if the archive is sound.
    fn verified(&self) -> Option<Vec<Option<Vec<u8>>>> {
        let reader = self.open(memory(self.archive), &[])?;
        accepted(format::verify(&reader)).map(|_| read_all(&reader))
    }

    fn read(&self, archive: &[u8], settings: &[(&str, &str)]) -> Option<()> {
        let reader = self.open(memory(archive), settings)?;
        check_convert(&reader, &read_all(&reader), archive.len() as u8);
        decompress(&reader)
    }

    fn pipe(&self) -> Option<()> {
        let piped = || self.open(Input::stream(Cursor::new(self.archive.to_vec())), &[("one_pass", "true")]);
        accepted(format::verify(&piped()?));
        decompress(&piped()?)
    }

    /// Alone or on its last base, the archive has the values that it had.
    fn rebase(&self) -> Option<()> {
        let before = self.verified()?;
        let mut task = Task::new(&STRICT);
        self.bases.iter().for_each(|base| task.add_base(base).unwrap());
        let alone = accepted(task.rebase(memory(self.archive), Output::memory()))?.output.unwrap();
        let alone = open(&TRUSTING, &alone, &[]).unwrap();
        format::verify(&alone).unwrap();
        assert_kept(&before, &alone);

        let onto = self.bases.last().filter(|base| base.bases().is_empty())?;
        task.add_onto(onto).unwrap();
        let moved = accepted(task.rebase(memory(self.archive), Output::memory()))?.output.unwrap();
        let options = ReadOptions::new(&TRUSTING).with_base(onto).unwrap();
        assert_kept(&before, &Reader::with_options(memory(&moved), &options).unwrap());
        Some(())
    }

    /// A writer that takes the archive as its base, and looks for duplicates, keeps what it is given.
    fn extend(&self) -> Option<()> {
        let before = self.verified()?;
        let base = self.open(memory(self.archive), &[])?;
        let options = WriteOptions::new(&TRUSTING).with("deduplicate", "true").unwrap().with_base(&base).unwrap();
        let writer = accepted(Writer::with_options(Output::memory(), &options))?;
        let source = self.open(memory(self.archive), &[])?;
        accepted(format::verify(&source))?;
        let next = accepted(format::convert(&source, writer, |_| Choice::Keep))?.output.unwrap();
        let options = ReadOptions::new(&TRUSTING).with_base(&base).unwrap();
        let next = Reader::with_options(memory(&next), &options).unwrap();
        // With one base, no other can pass for it.
        (self.bases.len() <= 1 && next.tensors().len() == before.len()).then(|| assert_kept(&before, &next))
    }
}

#[track_caller]
fn assert_kept(before: &[Option<Vec<u8>>], after: &Reader) {
    assert_eq!(before.len(), after.tensors().len());
    for (index, before) in before.iter().enumerate().filter(|(_, before)| before.is_some()) {
        assert!(elements(after.read(index)) == *before, "{:?} has changed", after.tensors()[index].name);
    }
}

/// A model after a step of that size, stored against `bases`.
fn link(fineness: u8, dtype: DType, order: Order, bases: &[Vec<u8>], prepare: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut options = WriteOptions::new(&TRUSTING);
    bases.iter().for_each(|base| options.add_base(&open(&TRUSTING, base, &[]).unwrap()).unwrap());
    let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
    prepare(&mut writer);
    let trained = Memory::from_vec(samples::stepped(0, dtype, 160, fineness));
    let trained = Array::from_memory(dtype, &[10, 16], Order::C, trained).unwrap().duplicate(order).unwrap();
    writer.write("trained", &trained).unwrap();
    writer.write("frozen", &samples::array(0, DType::Float32, &[70], Order::C)).unwrap();
    writer.finish().unwrap().unwrap().to_vec()
}

fn chains() -> Vec<Vec<Vec<u8>>> {
    let first = link(60, DType::Float32, Order::C, &[], |_| ());
    let mut chains = Vec::new();
    for coder in samples::coders(&TRUSTING).iter().filter(|coder| coder.takes_base()) {
        for (dtype, order) in [(DType::Float32, Order::C), (DType::BFloat16, Order::C), (DType::Float32, Order::F)] {
            let mut chain = vec![first.clone()];
            for (fineness, tile) in [(14, Some(&[4, 8][..])), (13, None)] {
                let next = link(fineness, dtype, order, &chain, |writer| {
                    writer.set_codec(Some(coder)).and_then(|()| writer.set_tile(tile)).unwrap();
                });
                chain.insert(0, next);
                chains.push(chain.clone());
            }
        }
    }
    chains
}

fn with_duplicates() -> Vec<Vec<u8>> {
    let ramp = |shape: &[usize]| samples::array(2, DType::Float32, shape, Order::C);
    let of_codec = |coder: &ndpress::Coder| {
        samples::file(&[("deduplicate", "true")], |writer| {
            writer.set_codec(Some(coder))?;
            writer.write("first", &ramp(&[1024]))?;
            writer.write("second", &ramp(&[1024]))?;
            writer.set_codec(None)?;
            writer.write("reshaped", &ramp(&[4, 256]))
        })
    };
    samples::coders(&TRUSTING).iter().filter_map(of_codec).collect()
}

fn seeds() -> Vec<Vec<u8>> {
    let golden = |name: &str| {
        std::fs::read(format!("{}/../tests/golden/0.2.0/references/{name}.ndp", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let mut families = chains();
    families.extend(with_duplicates().into_iter().map(|archive| vec![archive]));
    families.extend([vec![golden("folder")], vec![golden("views-1")], vec![golden("views-2"), golden("views-1")]]);
    let framed = |archive: &Vec<u8>| {
        let archive = with_plain_index(archive);
        [&(archive.len() as u16).to_le_bytes()[..], &archive].concat()
    };
    let inputs = families.iter().map(|family| family.iter().flat_map(framed).collect::<Vec<u8>>());
    inputs.flat_map(|input| (0..WAYS).map(move |way| [&[way][..], &input].concat())).collect()
}
