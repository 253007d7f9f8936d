//! Files that would cost far more than their size, or that an archive could not give back.

use std::fs;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndpress::format::{self, Choice};
use ndpress::{Array, Context, ErrorKind, Input, Output, ReadOptions, Reader, WriteOptions, Writer};

use crate::{codec, compress, decompress, memory, names, open, open_with, records, refused, wave, written};

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x03\0", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn open_within(max_bytes: usize, bytes: &[u8]) -> ndpress::Result<Reader> {
    let context = Context::new().with("max_bytes", &max_bytes.to_string())?;
    Reader::with_options(memory(bytes), &ReadOptions::new(&context))
}

#[test]
fn no_npy_header_takes_long_or_overflows_the_stack() {
    let (long, brackets) = ("0, ".repeat(100_000), "[".repeat(500_000));
    for (header, kind, words) in [
        (format!("{}{long}{}", "{".repeat(12), "}".repeat(12)), ErrorKind::Corrupt, "not a Python literal"),
        (format!("{}{long}{}", "[".repeat(12), "]".repeat(12)), ErrorKind::Corrupt, "has no fortran_order"),
        (format!("['\\N{{'}}', {brackets}"), ErrorKind::Corrupt, "not a Python literal"),
        (brackets, ErrorKind::Limit, "nests deeper"),
        ("9".repeat(1_000_000), ErrorKind::Corrupt, "a size overflows"),
    ] {
        refused(open(&npy(&header, &[])), kind, words);
    }
}

#[test]
fn a_record_type_keeps_its_names_however_python_spelt_them() {
    let descr = r#"[(u'shape', '<i2', (2,)), (("it's", 'é\x1b\\\n\u4e2d😀'), [('c', '|b1')])]"#;
    let file = npy(&format!("{{'shape': (1, 2),\n \"descr\": {descr}, 'fortran_order': True}}  \n"), &[7; 10]);
    let expected = r"numpy:[('shape', '<i2', (2,)), (('it\'s', '\xe9\x1b\\\x0a\u4e2d\U0001f600'), [('c', '|b1')])]";
    let writer = Writer::with_options(Output::memory(), &WriteOptions::default().with("format", "npy").unwrap());
    let rewritten = format::convert(&open(&file).unwrap(), writer.unwrap(), |_| Choice::Keep).unwrap().output.unwrap();
    for reader in [open(&file).unwrap(), open(&rewritten).unwrap()] {
        let tensor = &reader.tensors()[0];
        assert_eq!((tensor.type_text.as_deref(), tensor.bits, &tensor.shape[..]), (Some(expected), 40, &[1, 2][..]));
    }
}

#[test]
fn a_zip_file_behind_another_is_read_and_comes_back_whole() {
    let [first, second] = ["first", "second"].map(|name| written("npz", |writer| writer.write(name, &wave(&[9]))));
    let both = [&first[..], &second].concat();
    assert_eq!(names(&open(&both).unwrap()), ["second"]);
    let archive = open(&compress(&open(&both).unwrap()).unwrap()).unwrap();
    assert_eq!(*crate::decompress(&archive).unwrap().output.unwrap(), *both);

    let [folder, out] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::write(folder.path().join("both.npz"), &both).unwrap();
    let archive = open(&compress(&Reader::open(&folder).unwrap()).unwrap()).unwrap();
    format::decompress(&archive, Output::path(&out), &WriteOptions::default()).unwrap();
    assert_eq!(fs::read(out.path().join("both.npz")).unwrap(), both);
}

#[test]
fn zip_entries_whose_names_differ_only_in_encoding_are_refused() {
    let mut file = written("npz", |writer| ["a", "é", "?"].iter().try_for_each(|name| writer.write(name, &wave(&[1]))));
    for at in 0..file.len() {
        if file[at..].starts_with(b"?.npy") {
            // é in code page 437.
            file[at] = 0x82;
        }
    }
    refused(open(&file), ErrorKind::Unsupported, "two entries named \"é.npy\"");
}

#[test]
fn the_strings_of_one_file_share_max_bytes() {
    let text = Array::from_strings(&["a".repeat(10_000)], &[1]).unwrap();
    let zipped =
        |count| written("npz", |writer| (0..count).try_for_each(|at: u8| writer.write(&at.to_string(), &text)));
    let single = written("npy", |writer| writer.write("text", &text));
    for (one, many) in [(zipped(1), zipped(30)), (single.clone(), single.repeat(30))] {
        assert_eq!(open_within(200_000, &one).unwrap().tensors().len(), 1);
        refused(open_within(200_000, &many), ErrorKind::Limit, "max_bytes");
    }
}

#[test]
fn the_record_types_of_one_file_share_max_bytes() {
    let header = format!("{{'descr': [('{}', '|u1')], 'fortran_order': False, 'shape': (1,)}}", "n".repeat(50_000));
    let entry = npy(&header, &[7]);
    let zipped = |count: usize| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for at in 0..count {
            zip.start_file(format!("{at}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, &entry).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    assert_eq!(open_within(1 << 20, &zipped(1)).unwrap().tensors().len(), 1);
    let many = zipped(30);
    assert!(many.len() < 1 << 20 && open(&many).is_ok());
    refused(open_within(1 << 20, &many), ErrorKind::Limit, "max_bytes");
}

#[test]
fn a_task_that_holds_its_output_in_memory_obeys_max_bytes() {
    let zeros = Array::from_slice(&vec![0f32; 1_000_000], &[1_000_000]).unwrap();
    let archive = compress(&open(&written("npy", |writer| writer.write("x", &zeros))).unwrap()).unwrap();
    let reader = open_within(2_000_000, &archive).unwrap();
    refused(decompress(&reader), ErrorKind::Limit, "max_bytes");
    let convert = |output, format, choice: Choice| {
        let writer = Writer::with_options(output, &WriteOptions::default().with("format", format)?)?;
        format::convert(&reader, writer, |_| choice.clone())
    };
    let nowhere = || Output::stream(std::io::sink());
    refused(convert(Output::memory(), "npy", Choice::Keep), ErrorKind::Limit, "max_bytes");
    refused(convert(nowhere(), "samediff", Choice::Keep), ErrorKind::Limit, "max_bytes");
    refused(convert(nowhere(), "nd4j", Choice::Codec(codec("GZIP"))), ErrorKind::Limit, "max_bytes");
    assert!(convert(nowhere(), "nd4j", Choice::Keep).unwrap().output_len > 4_000_000);
}

#[test]
fn salvage_does_not_read_the_same_bytes_again_and_again() {
    const LEN: usize = 1 << 16;
    // Sound headers of damaged records, each of which reaches to the end.
    let mut file = written("ndp", |_| Ok(()))[..16].to_vec();
    while file.len() < LEN {
        let front = [&[0xD9, 1][..], &(LEN - 16 - file.len()).to_le_bytes()[..6], &[1; 4]].concat();
        let crc = crc32fast::hash(&[&file.len().to_le_bytes()[..], &front].concat());
        file.extend([&front[..], &crc.to_le_bytes()].concat());
    }
    let read = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&read);
    let input = Input::positioned(LEN as u64, move |offset, buffer| {
        counter.fetch_add(buffer.len(), Ordering::Relaxed);
        (&file[offset as usize..]).read(buffer)
    });
    assert!(!open_with(input, "salvage").unwrap().damage().is_empty());
    assert!(read.load(Ordering::Relaxed) < 3 * LEN, "{read:?}");
}

#[test]
fn a_salvaged_folder_can_be_salvaged_again() {
    let [folder, out] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let model = written("safetensors", |writer| ["a", "b"].iter().try_for_each(|name| writer.write(name, &wave(&[9]))));
    fs::write(folder.path().join("model"), model).unwrap();
    fs::write(folder.path().join("salvaged.ndp"), "earlier").unwrap();
    let mut archive = compress(&Reader::open(&folder).unwrap()).unwrap();
    let first_segment = records(&archive).into_iter().find(|record| record.1 == 5).unwrap().0;
    archive[first_segment] ^= 1;
    let reader = open_with(memory(&archive), "salvage").unwrap();
    format::decompress(&reader, Output::path(&out), &WriteOptions::default()).unwrap();
    assert_eq!(fs::read(out.path().join("salvaged.ndp")).unwrap(), b"earlier");
    assert_eq!(names(&Reader::open(out.path().join("salvaged-2.ndp")).unwrap()), ["b"]);
}

#[test]
fn a_full_name_that_no_reader_would_take_is_not_written() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "n".repeat(ndpress::limits::MAX_NAME_BYTES));
    for file in ["a", "b"] {
        fs::write(folder.path().join(file), written("safetensors", |writer| writer.write(&name, &wave(&[1])))).unwrap();
    }
    let writer = Writer::with_options(Output::memory(), &WriteOptions::default()).unwrap();
    refused(
        format::convert(&Reader::open(&folder).unwrap(), writer, |_| Choice::Keep),
        ErrorKind::Limit,
        "65537 bytes",
    );
}

#[test]
fn the_listing_of_an_archive_counts_against_max_bytes() {
    let one = wave(&[1]);
    let tensors = written("ndp", |writer| (0..2000).try_for_each(|at: u16| writer.write(&at.to_string(), &one)));
    let metadata = written("ndp", |writer| (0..10_000).try_for_each(|_| writer.set_metadata("", "")));
    let context = Context::new().with("max_bytes", "1M").unwrap();
    for archive in [tensors, metadata] {
        assert!(archive.len() < 1 << 20 && open(&archive).is_ok());
        refused(open_within(1 << 20, &archive), ErrorKind::Limit, "max_bytes");
        let options = |key| ReadOptions::new(&context).with(key, "true").unwrap();
        let cut = memory(&archive[..archive.len() - 1]);
        refused(Reader::with_options(cut, &options("salvage")), ErrorKind::Limit, "max_bytes");
        let passing = Reader::with_options(crate::trickle(&archive), &options("one_pass")).unwrap();
        refused(format::verify(&passing), ErrorKind::Limit, "max_bytes");
    }
}

#[test]
fn salvage_does_not_call_a_limit_damage() {
    let zeros = Array::from_slice(&vec![0f32; 200_000], &[200_000]).unwrap();
    let model = written("safetensors", |writer| writer.write_many(&[("large", &zeros), ("small", &wave(&[3]))]));
    let archive = compress(&open(&model).unwrap()).unwrap();
    let options = ReadOptions::new(&Context::new().with("max_bytes", "100K").unwrap()).with("salvage", "true").unwrap();
    for archive in [&archive[..], &archive[..archive.len() - 1]] {
        let reader = Reader::with_options(memory(archive), &options).unwrap();
        refused(decompress(&reader), ErrorKind::Limit, "max_bytes");
    }
}
