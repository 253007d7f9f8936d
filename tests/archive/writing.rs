use std::io;
use std::ops::ControlFlow;

use ndpress::{Array, CodecKind, Context, DType, ErrorKind, Memory, Order, Output, Reader, WriteOptions, Writer};

use crate::{assert_same, codec, names, noise, open, refused, wave, written};

#[test]
fn every_type_shape_and_order_comes_back_in_every_format_that_holds_it() {
    let mut arrays = Vec::new();
    for (&dtype, width) in DType::ALL.iter().filter_map(|dtype| Some((dtype, dtype.size()?))) {
        for (shape, order) in [
            (&[][..], Order::C),
            (&[0], Order::C),
            (&[3, 0, 2], Order::F),
            (&[5, 7, 3], Order::C),
            (&[9, 11], Order::F),
        ] {
            let bytes = noise(shape.iter().product::<usize>() * width, arrays.len() as u64);
            arrays.push(Array::from_memory(dtype, shape, order, Memory::from_vec(bytes)).unwrap());
        }
    }
    let cube = wave(&[6, 5, 4]);
    arrays
        .extend([cube.permute(&[1, 0, 2]), cube.slice(1, 4, 3, -2), cube.broadcast(&[2, 6, 5, 4])].map(Result::unwrap));
    arrays.push(Array::from_strings(&["", "naïve", "a\0b", "日本"], &[2, 2]).unwrap().permute(&[1, 0]).unwrap());

    use DType::{BFloat16, Complex128, Float8E4M3, Float8E5M2, Utf8};
    let formats: [(_, &[DType]); 3] =
        [("ndp", &[]), ("npz", &[BFloat16, Float8E4M3, Float8E5M2]), ("safetensors", &[Complex128, Utf8])];
    for (format, lacks) in formats {
        let reader = open(&written(format, |writer| {
            for (at, array) in arrays.iter().enumerate() {
                match writer.write(&format!("é{at}"), array) {
                    outcome if lacks.contains(&array.dtype()) => {
                        refused(outcome, ErrorKind::Unsupported, &format!("\"é{at}\""))
                    }
                    outcome => outcome?,
                }
            }
            Ok(())
        }))
        .unwrap();
        for (at, array) in arrays.iter().enumerate().filter(|(_, array)| !lacks.contains(&array.dtype())) {
            let back = reader.read(&format!("é{at}")).unwrap();
            assert_same(&back, array);
            assert!(format != "ndp" || back.order() == array.order());
        }
    }
}

#[test]
fn every_format_takes_views_empty_arrays_and_special_values() {
    let specials = [f32::from_bits(0xFFA0_0001), f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e-45, 0.0];
    let cube = wave(&[6, 5, 4]);
    let views = [cube.duplicate(Order::F), cube.slice(1, 4, 3, -2), cube.broadcast(&[2, 6, 5, 4])].map(Result::unwrap);
    let others = [wave(&[]), wave(&[0]), wave(&[3, 0, 2]), Array::from_slice(&specials, &[2, 3]).unwrap()];
    for format in ndpress::format::formats().into_iter().filter(|format| format.writable).map(|format| format.name) {
        for array in views.iter().chain(&others) {
            let file = written(format, |writer| match format {
                "dl4j" => writer.set_metadata("configuration.json", "{}").and(writer.write("coefficients", array)),
                "dataset" => writer.write("features", array),
                _ => writer.write("array", array),
            });
            let options = ndpress::ReadOptions::default().with("format", format).unwrap();
            let reader = Reader::with_options(crate::memory(&file), &options).unwrap();
            assert_same(&reader.read(0).unwrap_or_else(|error| panic!("{format}, {array:?}: {error}")), array);
        }
    }
}

#[test]
fn pieces_of_any_size_and_any_thread_count_give_the_same_file() {
    let array = wave(&[37, 160, 130]);
    let bytes = array.with_bytes(Order::C, <[u8]>::to_vec).unwrap();
    for tile in [None, Some(&[8, 100, 64][..]), Some(&[1, 1, 1000][..])] {
        let whole = written("ndp", |writer| writer.set_tile(tile).and_then(|()| writer.write("x", &array)));
        assert_same(&open(&whole).unwrap().read("x").unwrap(), &array);
        for (threads, piece) in [("1", 4 * 997), ("2", 1 << 20), ("8", 2_000_004)] {
            let options = WriteOptions::new(&Context::new().with("threads", threads).unwrap());
            let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
            writer.set_tile(tile).unwrap();
            writer.begin("x", DType::Float32, array.shape(), Order::C).unwrap();
            bytes.chunks(piece).for_each(|piece| writer.write_piece(piece).unwrap());
            writer.end().unwrap();
            assert!(writer.finish().unwrap().unwrap()[..] == whole, "{tile:?}, {threads} threads");
        }
    }
}

#[test]
fn a_refused_call_leaves_the_writer_as_it_was() {
    let bytes = written("ndp", |writer| {
        writer.write("a", &wave(&[2]))?;
        refused(writer.write("a", &wave(&[3])), ErrorKind::InvalidArgument, "already a tensor \"a\"");
        refused(writer.write(&"n".repeat(70_000), &wave(&[3])), ErrorKind::Limit, "70000 bytes");
        refused(writer.write_piece(&[0; 4]), ErrorKind::InvalidState, "no tensor has been begun");
        writer.begin("b", DType::Int16, &[3], Order::C)?;
        refused(writer.write_piece(&[1, 0, 2]), ErrorKind::InvalidArgument, "not whole");
        refused(writer.write_piece(&[0; 8]), ErrorKind::InvalidArgument, "room for 6");
        writer.write_piece(&[1, 0, 2, 0])?;
        refused(writer.end(), ErrorKind::InvalidState, "4 of its 6 bytes");
        refused(writer.flush(), ErrorKind::InvalidState, "end it first");
        writer.write_piece(&[3, 0])?;
        writer.end()
    });
    let reader = open(&bytes).unwrap();
    assert_eq!(
        (names(&reader), reader.read("b").unwrap().to_vec::<i16>().unwrap()),
        (vec!["a".into(), "b".into()], vec![1, 2, 3])
    );
}

#[test]
fn a_lossy_codec_is_recorded_and_spares_what_it_does_not_take() {
    let integers = Array::from_slice(&[1i64 << 40], &[1]).unwrap();
    let bytes = written("ndp", |writer| {
        writer.set_codec(Some(&codec("Q8_0").with("search", "false")?))?;
        writer.set_metadata("note", "first")?;
        writer.write("floats", &wave(&[64]))?;
        writer.set_metadata("note", "\"second\"\n")?;
        writer.write("integers", &integers)
    });
    let reader = open(&bytes).unwrap();
    let [floats, kept] = [0, 1].map(|index| reader.tensors()[index].codec.clone().unwrap());
    assert_eq!(
        (floats.name.as_str(), floats.kind, floats.options),
        ("Q8_0", CodecKind::Lossy, vec![("search".into(), "false".into())])
    );
    assert_eq!((kept.name.as_str(), reader.tensors()[0].stored_len), ("EXACT", 2 * 34));
    assert_same(&reader.read("integers").unwrap(), &integers);
    assert_eq!(reader.metadata(), [("note".into(), "\"second\"\n".into())]);
}

#[test]
fn a_codecs_refusal_gives_the_position_in_the_whole_tensor() {
    let array = wave(&[600, 1000]);
    array.set(&[500, 7], f32::NAN).unwrap();
    let mut writer = Writer::with_options(Output::memory(), &WriteOptions::default()).unwrap();
    writer.set_codec(Some(&codec("Q4_0"))).unwrap();
    refused(writer.write("w", &array), ErrorKind::InvalidArgument, "500007");
    refused(writer.finish(), ErrorKind::InvalidState, "has failed");
}

#[test]
fn a_file_appears_only_when_finished() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.ndp", "a.SAFETENSORS", "a.npz", "a.npy"] {
        let path = folder.path().join(name);
        std::fs::write(&path, "old").unwrap();
        let start = || {
            Writer::create(&path)
                .and_then(|mut writer| writer.write("array", &wave(&[300_000])).map(|()| writer))
                .unwrap()
        };
        drop(start());
        assert_eq!((std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"old".to_vec(), 1));
        refused(
            Writer::with_options(Output::path(&path), &WriteOptions::default().with("overwrite", "false").unwrap()),
            ErrorKind::Io,
            "already exists",
        );

        start().finish().unwrap();
        assert_eq!(Reader::open(&path).unwrap().format(), name[2..].to_lowercase());
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn cancelling_or_a_failing_stream_ends_the_writer() {
    let options = WriteOptions::default().with_progress(|progress| {
        assert_eq!(progress.total, Some(4_000_000));
        if progress.done > 2_000_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
    refused(writer.write("x", &wave(&[1_000_000])), ErrorKind::Cancelled, "cancelled");
    refused(writer.finish(), ErrorKind::InvalidState, "has failed");

    for format in ["ndp", "safetensors", "npy", "npz"] {
        let full_disk = Output::stream(io::Cursor::new([0; 1000]));
        let mut writer =
            Writer::with_options(full_disk, &WriteOptions::default().with("format", format).unwrap()).unwrap();
        refused(
            writer.write("x", &wave(&[100_000])).and_then(|()| writer.finish()),
            ErrorKind::Io,
            "writing the output",
        );
    }
}

#[test]
fn an_array_as_bytes_comes_back_as_it_went() {
    let (context, plain) = (Context::global(), wave(&[30, 20]).duplicate(Order::F).unwrap());
    let through = |array: &Array, codec| Array::from_bytes(context, array.to_bytes(context, codec).unwrap()).unwrap();
    let back = through(&plain, None);
    assert_same(&back, &plain);
    assert_eq!((back.is_compressed(), back.order()), (false, Order::F));

    let float16 = codec("FLOAT16");
    let small = float16.compress(&plain).unwrap();
    assert_eq!(through(&small, None).compressed().unwrap().payload(), small.compressed().unwrap().payload());
    assert_same(&through(&plain, Some(&float16)), &small);
}

#[test]
fn a_small_tensor_costs_little() {
    let count = 20_000;
    let tiny = Array::from_slice(&[1.5f32, -2.0, 0.1, 7.0], &[2, 2]).unwrap();
    let bytes = written("ndp", |writer| (0..count).try_for_each(|at| writer.write(&format!("layer.{at:05}"), &tiny)));
    assert!(bytes.len() / count <= 16 + 11 + 128, "{} bytes each", bytes.len() / count);
    assert_same(&open(&bytes).unwrap().read("layer.19999").unwrap(), &tiny);
}

#[test]
fn a_large_index_has_several_pages() {
    let name = |at: usize| format!("{at:060000}");
    let bytes = written("ndp", |writer| {
        (0..150).try_for_each(|at| writer.write(&name(at), &Array::from_slice(&[at as u8], &[])?))
    });
    assert_eq!(crate::records(&bytes).iter().filter(|record| record.1 == 9).count(), 3);
    let reader = open(&bytes).unwrap();
    assert_eq!(reader.read(&name(149)).unwrap().to_vec::<u8>().unwrap(), [149]);
    assert_eq!(ndpress::format::verify(&reader).unwrap().tensors.len(), 150);
}

#[test]
fn names_that_would_harm_an_unzipper_are_refused() {
    written("npz", |writer| {
        for name in ["../up", "/root", "a/../../b", "..\\up", "C:/x", "C:../x", "nul\0"] {
            refused(writer.write(name, &wave(&[1])), ErrorKind::Unsupported, "not safe");
        }
        writer.write("model/layer \"1\"\n..", &wave(&[1]))
    });
}
