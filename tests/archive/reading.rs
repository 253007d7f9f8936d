use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndpress::{Array, CodecKind, Context, ErrorKind, Input, Order, ReadOptions, Reader};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{assert_same, codec, memory, names, open, open_with, refused, trickle, wave, written};

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_box_is_the_same_slice_of_the_array(
        dimensions in prop::collection::vec((1..9usize, 1..6usize, 0..9usize, 0..9usize), 0..5),
        format in prop::sample::select(vec!["ndp", "tiles", "npy", "npz", "safetensors", "nd4j"]),
        arrangement in 0..3,
    ) {
        let (shape, tile): (Vec<_>, Vec<_>) = dimensions.iter().map(|&(size, tile, ..)| (size, tile)).unzip();
        let (start, extent): (Vec<_>, Vec<_>) = dimensions.iter().map(|&(size, _, a, b)| (a % size, b % (size - a % size + 1))).unzip();
        let rotated: Vec<_> = (1..=shape.len()).map(|axis| (axis % shape.len()) as isize).collect();
        let array = match arrangement {
            0 => wave(&shape),
            1 => wave(&shape).duplicate(Order::F)?,
            _ => wave(&(0..shape.len()).map(|axis| shape[(axis + shape.len() - 1) % shape.len()]).collect::<Vec<_>>()).permute(&rotated)?,
        };
        let reader = open(&written(if format == "tiles" { "ndp" } else { format }, |writer| {
            writer.set_tile((format == "tiles").then_some(&tile))?;
            writer.write("array", &array)
        }))?;
        let expected = (0..shape.len()).try_fold(array, |view, axis| view.slice(axis as isize, start[axis], extent[axis], 1))?;
        assert_same(&reader.read_box("array", &start, &extent)?, &expected);
        for order in [Order::C, Order::F] {
            let mut found = vec![0; expected.byte_len()?];
            reader.read_box_into(0, &start, &extent, order, &mut found)?;
            prop_assert_eq!(found, expected.with_bytes(order, <[u8]>::to_vec)?);
        }
    }
}

#[test]
fn listing_and_boxes_touch_little_of_an_archive() {
    let field = wave(&[128, 128, 128]);
    let bytes = written("ndp", |writer| {
        writer.write("rows", &field)?;
        writer.set_tile(Some(&[32, 32, 32]))?;
        writer.write("tiles", &field)
    });
    let (len, touched) = (bytes.len(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&touched);
    let input = Input::positioned(len as u64, move |offset, buffer| {
        counter.fetch_add(buffer.len(), Ordering::Relaxed);
        std::io::Read::read(&mut &bytes[offset as usize..], buffer)
    });
    let reader = Reader::with_options(input, &ReadOptions::default()).unwrap();
    assert!(touched.swap(0, Ordering::Relaxed) < 2000);
    assert_same(&reader.read_box("rows", &[70, 0, 0], &[2, 128, 128]).unwrap(), &field.slice(0, 70, 2, 1).unwrap());
    assert!(touched.swap(0, Ordering::Relaxed) < len / 12);
    reader.read_box("tiles", &[0, 40, 40], &[128, 2, 2]).unwrap();
    assert!(touched.swap(0, Ordering::Relaxed) < len / 24);
    refused(
        reader.read_box("tiles", &[0, 127, 0], &[1, 2, 1]),
        ErrorKind::InvalidArgument,
        "\"tiles\": the box is not inside",
    );
}

#[test]
fn every_codec_reads_back_decoded_and_still_compressed() {
    // The rows of the second do not end on a block of 32.
    for array in [wave(&[700, 1000]), wave(&[3, 250_001])] {
        for name in Context::global().codecs().iter().map(ndpress::Coder::name) {
            let coder = codec(&name);
            let reader =
                open(&written("ndp", |writer| writer.set_codec(Some(&coder)).and_then(|()| writer.write("x", &array))))
                    .unwrap();
            let (decoded, compressed) = (reader.read("x").unwrap(), reader.read_compressed("x").unwrap());
            assert_eq!((decoded.is_compressed(), compressed.is_compressed()), (false, true), "{name}");
            assert_same(&compressed, &decoded);
            if coder.kind() == CodecKind::Lossless {
                assert_same(&decoded, &array);
            } else if array.shape()[0] == 700 && name != "BOUNDED" {
                assert_same(&decoded, &coder.compress(&array).unwrap());
            }
        }
    }
}

#[test]
fn several_threads_read_one_file_at_once() {
    let arrays: Vec<Array> = (1..7).map(|size| wave(&[size * 100, 1001])).collect();
    for format in ["ndp", "npz", "safetensors"] {
        let bytes = written(format, |writer| {
            arrays.iter().enumerate().try_for_each(|(at, array)| writer.write(&at.to_string(), array))
        });
        let reader =
            Reader::with_options(Input::seekable(std::io::Cursor::new(bytes)).unwrap(), &ReadOptions::default())
                .unwrap();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    arrays.iter().enumerate().for_each(|(at, array)| assert_same(&reader.read(at).unwrap(), array))
                });
            }
        });
    }
}

#[test]
fn a_stream_is_read_in_one_pass_or_spooled() {
    let arrays = [wave(&[400_000]), wave(&[3]), wave(&[300_000]), wave(&[])];
    for format in ["ndp", "safetensors"] {
        let bytes = written(format, |writer| {
            arrays.iter().enumerate().try_for_each(|(at, array)| writer.write(&at.to_string(), array))
        });
        let mut reader = open_with(trickle(&bytes), "one_pass").unwrap();
        while let Some(index) = reader.next_tensor().unwrap() {
            if index != 2 {
                assert_same(&reader.read(index).unwrap(), &arrays[index]);
            }
        }
        assert_eq!(names(&reader), ["0", "1", "2", "3"]);
        refused(reader.read("0"), ErrorKind::InvalidState, "has passed");

        let spooled = Reader::with_options(trickle(&bytes), &ReadOptions::default()).unwrap();
        [3, 0].into_iter().for_each(|index| assert_same(&spooled.read(index).unwrap(), &arrays[index]));
    }
}

#[test]
fn a_read_obeys_its_destination_max_bytes_and_callback() {
    let bytes = written("ndp", |writer| writer.write("x", &wave(&[1_000_000])));
    let (reader, mut short) = (open(&bytes).unwrap(), vec![0xAB; 3_999_999]);
    refused(reader.read_into("x", Order::C, &mut short), ErrorKind::TooSmall, "needs 4000000");
    assert!(short.iter().all(|&byte| byte == 0xAB));
    refused(reader.read("y"), ErrorKind::NotFound, "no tensor \"y\"");

    let frugal = ReadOptions::new(&Context::new().with("max_bytes", "2000000").unwrap());
    let reader = Reader::with_options(memory(&bytes), &frugal).unwrap();
    refused(reader.read("x"), ErrorKind::Limit, "max_bytes is 2000000");
    assert_eq!(reader.read_box("x", &[5], &[10]).unwrap().len(), 10);

    let impatient = ReadOptions::default().with_progress(|progress| {
        if progress.done > 2_000_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let reader = Reader::with_options(memory(&bytes), &impatient).unwrap();
    refused(reader.read("x"), ErrorKind::Cancelled, "cancelled");
    assert!(reader.read_box("x", &[0], &[10]).is_ok());
}

#[test]
fn near_misses_are_named() {
    let npy =
        |header: &str| [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    let cut = |format: &str| written(format, |writer| writer.write("w", &wave(&[100])))[..300].to_vec();
    let cases = [
        (Vec::new(), "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n".to_vec(), "Git LFS pointer"),
        (
            b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02".to_vec(),
            "the pickle is damaged or cut short",
        ),
        (b"<!DOCTYPE html><title>404</title>".to_vec(), "web page"),
        (npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }"), "object array"),
        (npy("{'descr': [('a', '<f4'), ('b', '|O')], 'fortran_order': False, 'shape': (1,), }"), "object array"),
        (npy("{'descr': '<f8', 'fortran_order': False, 'shape': (137438953472,), }"), "cut short"),
        (npy("{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296), }"), "overflows"),
        (npy(&"[".repeat(5000)), "nests deeper"),
        (cut("safetensors"), "cut short"),
        (cut("npz"), "cut short"),
        (cut("ndp"), "cut short"),
    ];
    for (bytes, words) in cases {
        let message = open(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
}
