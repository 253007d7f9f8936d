//! ND4J's stream formats, on files that are put together by hand from their description.

use std::io::{Read, Write};

use crate::{converted, entries, open, open_in, packed_and_restored, writer};
use ndpress::format::nd4j::binary_serde_shape_info;
use ndpress::{Array, Codec, CodecKind, Context, DType, ErrorKind, Job, Memory, Order, Reader, Result, gradient};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NEWEST: &str = "MIXED_DATA_TYPES";
const VALUES: [f32; 5] = [1.0, 2.0, 3.0, 4.0, 5.0];
/// The shape info of `VALUES` as a row, before era C and in it.
const ROW: [i64; 8] = [2, 1, 5, 1, 1, 0, 1, 99];
const TYPED_ROW: [i64; 8] = [2, 1, 5, 1, 1, 8192, 1, 99];
const AS_FLOAT16: [u8; 10] = [0, 0x3C, 0, 0x40, 0, 0x42, 0, 0x44, 0, 0x45];

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn has_short_lengths(mode: &str) -> bool {
    !mode.contains('_')
}

fn record(mode: &str, length: usize, type_name: &str, content: &[u8]) -> Vec<u8> {
    let length = &(length as u64).to_be_bytes()[if has_short_lengths(mode) { 4 } else { 0 }..];
    [&string(mode), length, &string(type_name), content].concat()
}

fn big_endian(words: &[i64], width: usize) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()[8 - width..].to_vec()).collect()
}

fn little_endian(words: &[i64], width: usize) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()[..width].to_vec()).collect()
}

fn shape_record(mode: &str, words: &[i64]) -> Vec<u8> {
    let (type_name, width) = if has_short_lengths(mode) { ("INT", 4) } else { ("LONG", 8) };
    record(mode, words.len(), type_name, &big_endian(words, width))
}

fn floats(mode: &str, words: &[i64], values: &[f32]) -> Vec<u8> {
    let content: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
    [shape_record(mode, words), record(mode, values.len(), "FLOAT", &content)].concat()
}

/// A compressed data record. `sizes` are the compressed length, the original length and the count.
fn compressed_record(mode: &str, codec: &str, sizes: [i64; 3], ordinal: &[i64], payload: &[u8]) -> Vec<u8> {
    let content = [&string(codec), &big_endian(&sizes, 8), &big_endian(ordinal, 4), payload].concat();
    record(mode, sizes[0] as usize, "COMPRESSED", &content)
}

fn message(ordinal: i64, words: &[i64], width: usize, rest: &[u8]) -> Vec<u8> {
    [&little_endian(&[words[0], ordinal], 4), &little_endian(words, width), rest].concat()
}

fn row(values: &[f32]) -> Array {
    Array::from_slice(values, &[1, values.len()]).unwrap()
}

fn linspace(from: f32, to: f32, count: usize) -> Array {
    row(&(0..count).map(|at| from + (to - from) * at as f32 / (count - 1) as f32).collect::<Vec<_>>())
}

fn compress(codec: &str, array: &Array) -> Array {
    Context::global().codec(codec).unwrap().compress(array).unwrap()
}

fn written(format: &str, era: &str, array: &Array) -> Vec<u8> {
    let mut writer = writer(format, era);
    writer.write("array", array).unwrap();
    writer.finish().unwrap().unwrap().to_vec()
}

fn read(format: &str, file: &[u8]) -> Array {
    open(format, file).read("array").unwrap()
}

fn values(array: &Array) -> Vec<f32> {
    array.to_vec().unwrap()
}

fn names(reader: &Reader) -> Vec<&str> {
    reader.tensors().iter().map(|tensor| tensor.name.as_str()).collect()
}

/// Checks both ways that `file` is `VALUES` as `array` holds them.
fn assert_is_file_of(format: &str, era: &str, array: &Array, file: &[u8]) {
    assert_eq!(written(format, era, array), file, "{format} in era {era}");
    let found = read(format, file);
    assert_eq!(
        found.compressed().map(|found| found.descriptor().clone()),
        array.compressed().map(|ours| ours.descriptor().clone())
    );
    assert_eq!((found.shape(), values(&found)), (&[1, 5][..], VALUES.to_vec()));
    assert_eq!(packed_and_restored(&open(format, file)), file);
}

#[test]
fn a_plain_array_has_the_bytes_of_each_era() {
    assert_eq!(floats("LONG_SHAPE", &ROW, &VALUES).len(), 137);
    for (era, mode, words, width) in
        [("a", "JAVACPP", ROW, 4), ("b", "LONG_SHAPE", ROW, 8), ("c", NEWEST, TYPED_ROW, 8)]
    {
        assert_is_file_of("nd4j", era, &row(&VALUES), &floats(mode, &words, &VALUES));
        assert_is_file_of("binaryserde", era, &row(&VALUES), &message(1, &words, width, bytemuck::bytes_of(&VALUES)));
        assert_eq!(open("auto", &floats(mode, &words, &VALUES)).format(), "nd4j");
    }
}

#[test]
fn a_compressed_array_has_the_bytes_of_each_era() {
    let array = compress("FLOAT16", &row(&VALUES));
    let eras = [
        ("a", "JAVACPP", "JAVACPP", ROW, 4),
        ("b", "LONG_SHAPE", "JAVACPP", ROW, 8),
        ("c", NEWEST, NEWEST, TYPED_ROW, 8),
    ];
    for (era, shape_mode, data_mode, words, width) in eras {
        let (original_type, compressed_type): (&[i64], _) = if era == "c" { (&[1], 10) } else { (&[], 4) };
        let data = compressed_record(data_mode, "FLOAT16", [10, 20, 5], original_type, &AS_FLOAT16);
        assert_is_file_of("nd4j", era, &array, &[shape_record(shape_mode, &words), data].concat());
        let descriptor =
            [little_endian(&[1, 1], 4), little_endian(&[20, 10, 5, 4], 8), little_endian(original_type, 4)];
        let rest = [&descriptor.concat()[..], &AS_FLOAT16].concat();
        assert_is_file_of("binaryserde", era, &array, &message(compressed_type, &words, width, &rest));
    }
}

#[test]
fn each_type_has_its_name_flags_and_number() {
    const U: i64 = 8388608;
    let types = [
        (DType::Float64, "DOUBLE", 16384, Some(0), 0),
        (DType::Float16, "HALF", 4096, Some(3), 2),
        (DType::Int64, "LONG", 262144, Some(5), 3),
        (DType::Int32, "INT", 131072, Some(2), 4),
        (DType::Int16, "SHORT", 65536, None, 5),
        (DType::UInt8, "UBYTE", 32768 + U, None, 6),
        (DType::Int8, "BYTE", 32768, None, 7),
        (DType::Bool, "BOOL", 524288, None, 8),
        (DType::BFloat16, "BFLOAT16", 2048, None, 11),
        (DType::UInt16, "UINT16", 65536 + U, None, 12),
        (DType::UInt32, "UINT32", 131072 + U, None, 13),
        (DType::UInt64, "UINT64", 262144 + U, None, 14),
    ];
    for (dtype, name, flags, old_ordinal, ordinal) in types {
        let width = dtype.size().unwrap();
        let (little, words) = (little_endian(&[1], width), [0, flags, 1, 99]);
        let scalar = Array::from_memory(dtype, &[], Order::C, Memory::copy_of(&little).unwrap()).unwrap();
        let stream = [shape_record(NEWEST, &words), record(NEWEST, 1, name, &big_endian(&[1], width))].concat();
        let mut files = vec![("nd4j", "c", stream), ("binaryserde", "c", message(ordinal, &words, 8, &little))];
        match old_ordinal {
            Some(ordinal) => files.push(("binaryserde", "a", message(ordinal, &[0, 0, 1, 99], 4, &little))),
            None => assert!(writer("nd4j", "b").write("x", &scalar).unwrap_err().to_string().contains("set era to c")),
        }
        for (format, era, file) in files {
            assert_eq!(written(format, era, &scalar), file, "{dtype}");
            assert!(read(format, &file).dtype() == dtype && read(format, &file).equals_within(&scalar, 0.0).unwrap());
        }
    }
}

#[test]
fn the_strides_alone_place_the_elements() {
    let stored = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
    let cases: [(&str, &[i64], &[f32]); 4] = [
        (NEWEST, &[2, 2, 3, 1, 2, 8192, 0, 99], &[0.0, 2.0, 4.0, 1.0, 3.0, 5.0]),
        (NEWEST, &[3, 3, 1, 2, 2, 77, 1, 8192, 1, 102], &stored),
        (NEWEST, &[2, 2, 2, 4, 1, 8192, 0, 99], &[0.0, 1.0, 4.0, 5.0]),
        ("JAVACPP", &[2, 1, 2, 1, 1, 3, 1, 99], &[3.0, 4.0]),
    ];
    for (mode, words, expected) in cases {
        let reader = open("auto", &floats(mode, words, &stored));
        reader.read(0).unwrap().assign(-1.0).unwrap();
        assert_eq!(values(&reader.read(0).unwrap()), expected);
        assert_eq!(
            values(&read("nd4j", &converted(&reader, "nd4j", if mode == NEWEST { "c" } else { "a" }))),
            expected
        );
        assert_eq!(packed_and_restored(&reader), floats(mode, words, &stored));
    }
}

#[test]
fn unusual_modes_flags_and_hints_are_written_back() {
    let heap_and_direct = [shape_record("HEAP", &[2, 1, 1, 7, 9, 0, -1, 102]), record("DIRECT", 1, "FLOAT", &[0; 4])];
    let files = [
        ("a", heap_and_direct.concat()),
        ("c", floats(NEWEST, &[2, 1, 5, 1, 1, 8192 + (1 << 25), 0, 99], &VALUES)),
        ("c", floats(NEWEST, &[0, 8200, 1, 99], &[])),
        ("c", shape_record(NEWEST, &[0, 8200, 1, 99])),
    ];
    for (era, file) in &files {
        assert_eq!(&converted(&open("auto", file), "nd4j", era), file);
        let archive = converted(&open("auto", file), "ndp", "c");
        assert_eq!(&converted(&open("auto", &archive), "nd4j", era), file);
    }
    assert_eq!(converted(&open("auto", &files[1].1), "nd4j", "b"), floats("LONG_SHAPE", &ROW, &VALUES));
    for (_, empty) in &files[2..] {
        let reader = open("auto", &[&empty[..], &files[0].1].concat());
        assert_eq!([0, 1].map(|index| reader.read(index).unwrap().shape().to_vec()), [vec![0], vec![1, 1]]);
    }
}

#[test]
fn arrays_may_follow_one_another() {
    let stream =
        [floats(NEWEST, &TYPED_ROW, &VALUES), floats("HEAP", &[0, 0, 1, 99], &[7.0]), b"the end".to_vec()].concat();
    let mut messages = writer("binaryserde", "a");
    messages.write("first", &compress("GZIP", &row(&VALUES))).unwrap();
    messages.write("second", &Array::from_slice(&[7.0f32], &[]).unwrap()).unwrap();
    for (format, file) in [("nd4j", stream), ("binaryserde", messages.finish().unwrap().unwrap().to_vec())] {
        let reader = open(format, &file);
        assert_eq!(names(&reader), ["array", "array_1"]);
        assert_eq!([0, 1].map(|index| values(&reader.read(index).unwrap())), [VALUES.to_vec(), vec![7.0]]);
        assert_eq!(packed_and_restored(&reader), file);
    }
}

#[test]
fn a_messages_shape_is_read_without_its_data() {
    let words = [2, 5, 5, 5, 1, 8192, 1, 99];
    let file = written("binaryserde", "c", &linspace(0.0, 1.0, 25).reshape(&[5, 5]).unwrap());
    assert_eq!(binary_serde_shape_info(&file[..72]).unwrap(), words);
    assert_eq!(binary_serde_shape_info(&message(1, &ROW, 4, &[])).unwrap(), ROW);
    assert_eq!(binary_serde_shape_info(&file[..71]).unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn nd4js_serialization_cases_come_back() {
    let one = Array::from_slice(&[1.0f32], &[]).unwrap();
    let cases = [
        ("nd4j", "UINT8", linspace(1.0, 250.0, 250), 1e-5),
        ("nd4j", "GZIP", linspace(1.0, 10.0, 11), 0.0),
        ("nd4j", "FLOAT16", linspace(1.0, 5.0, 10), 0.1),
        ("binaryserde", "GZIP", one, 0.0),
        ("binaryserde", "GZIP", Array::zeros(DType::Float32, &[1, 10_000_000], Order::C).unwrap(), 0.0),
    ];
    for (format, codec, array, tolerance) in cases {
        let found = read(format, &written(format, "c", &compress(codec, &array)));
        assert!(found.is_compressed() && found.equals_within(&array, tolerance).unwrap(), "{codec}");
    }
}

#[test]
fn noop_without_its_length_is_read_and_mended() {
    let payload = bytemuck::bytes_of(&VALUES);
    let stream = |len| {
        [shape_record(NEWEST, &TYPED_ROW), compressed_record(NEWEST, "NOOP", [len, 20, 5], &[1], payload)].concat()
    };
    let serde =
        |len| message(4, &ROW, 4, &[&little_endian(&[0, 5], 4), &little_endian(&[20, len, 5, 4], 8), payload].concat());
    for (format, era, defective, sound) in
        [("nd4j", "c", stream(0), stream(20)), ("binaryserde", "a", serde(0), serde(20))]
    {
        assert_eq!(values(&read(format, &defective)), VALUES);
        assert_eq!(converted(&open(format, &defective), format, era), sound);
    }
}

#[test]
fn a_gzip_payload_takes_the_era_of_its_stream() {
    let integers = Array::from_slice(&[1, -2, 3], &[1, 3]).unwrap();
    for format in ["nd4j", "binaryserde"] {
        for (era, mode) in [("a", "JAVACPP"), ("b", "LONG_SHAPE"), ("c", NEWEST)] {
            let found = read(format, &written(format, era, &compress("GZIP", &integers)));
            let mut inner = Vec::new();
            flate2::read::GzDecoder::new(found.compressed().unwrap().payload()).read_to_end(&mut inner).unwrap();
            assert_eq!(inner, record(mode, 3, "INT", &big_endian(&[1, -2, 3], 4)));
            assert_eq!(found.to_vec::<i32>().unwrap(), [1, -2, 3]);
        }
        // Without the record inside, these would come back as floats.
        assert_eq!(
            writer(format, "b").write("x", &compress("NOOP", &integers)).unwrap_err().kind(),
            ErrorKind::Unsupported
        );
    }
}

/// A user's codec that reverses the bytes.
struct Reverse(&'static str);

impl Codec for Reverse {
    fn name(&self) -> &str {
        self.0
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        Ok(job.byte_len())
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        self.decode(job, src, dst).map(|()| src.len())
    }

    fn decode(&self, _: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        dst.iter_mut().zip(src.iter().rev()).for_each(|(to, from)| *to = *from);
        Ok(())
    }
}

#[test]
fn every_codec_is_read_back_as_the_one_that_was_meant() {
    let context = Context::new();
    let mut coders = context.codecs();
    for name in ["REVERSE", "NOOP", "CUSTOM"] {
        context.register(Reverse(name)).unwrap();
        coders.push(context.codec(name).unwrap());
    }
    for coder in coders {
        let coder = if coder.name() == "BOUNDED" { coder.with("abs_error", "0.1").unwrap() } else { coder };
        let array = coder.compress(&linspace(-3.0, 3.0, 40)).unwrap();
        for (format, era) in [("nd4j", "a"), ("nd4j", "c"), ("binaryserde", "b"), ("binaryserde", "c")] {
            let file = written(format, era, &array);
            let reader = open_in(&context, format, &file).unwrap();
            let codec = reader.tensors()[0].codec.clone().unwrap();
            assert_eq!((codec.name, codec.built_in, codec.kind), (coder.name(), coder.is_built_in(), coder.kind()));
            assert_eq!(values(&reader.read(0).unwrap()), values(&array));
            if !coder.is_built_in() {
                assert!(read(format, &file).decompress().unwrap_err().to_string().contains("register it first"));
                assert_eq!(converted(&open(format, &file), format, era), file);
            }
        }
    }
}

#[test]
fn a_gradient_message_survives_a_stream_also_under_its_sources_shape() {
    let source = row(&[-1.0, -2.0, 0.0, 0.0, 1.0, 1.0]);
    let message = gradient::encode_threshold(Context::global(), &source, 1e-3, None).unwrap();
    let words = [4, 6, 981668463, 0, -1, -2, 5, 6];
    let old =
        [shape_record("JAVACPP", &[2, 1, 6, 1, 1, 0, 1, 99]), record("JAVACPP", 8, "INT", &big_endian(&words, 4))];
    let beta3 = [
        record("LONG_SHAPE", 8, "LONG", &big_endian(&[2, 1, 6, 1, 1, 0, 1, 99], 8)),
        record("LONG_SHAPE", 8, "INT", &big_endian(&words, 4)),
    ];
    for file in [written("nd4j", "c", &message), old.concat(), beta3.concat()] {
        assert_eq!(read("nd4j", &file).to_vec::<i32>().unwrap(), words.map(|word| word as i32));
    }
}

#[test]
fn a_data_set_has_the_arrays_that_its_flags_name() {
    let part = |value: f32| floats(NEWEST, &TYPED_ROW, &[value; 5]);
    let cases = [
        (
            [vec![27], part(1.0), part(2.0), part(3.0), part(4.0)].concat(),
            vec!["features", "labels", "featuresMask", "labelsMask"],
            vec![1.0, 2.0, 3.0, 4.0],
        ),
        ([vec![17], part(1.0), part(4.0)].concat(), vec!["features", "labelsMask"], vec![1.0, 4.0]),
        ([vec![37], part(1.0), b"\xac\xed Java objects".to_vec()].concat(), vec!["features", "labels"], vec![1.0, 1.0]),
    ];
    for (file, expected, firsts) in cases {
        let reader = open("auto", &file);
        assert_eq!((reader.format(), names(&reader)), ("dataset", expected));
        assert!(firsts.iter().enumerate().all(|(index, &first)| values(&reader.read(index).unwrap()) == [first; 5]));
        assert_eq!(packed_and_restored(&reader), file);
        let spelled_out = [vec![3], part(1.0), part(1.0)].concat();
        assert_eq!(converted(&reader, "dataset", "c"), if file[0] == 37 { spelled_out } else { file });
    }
    let mut writer = writer("dataset", "c");
    writer.write("labels", &row(&VALUES)).unwrap();
    for name in ["features", "weights"] {
        assert!(writer.write(name, &row(&VALUES)).unwrap_err().to_string().contains("holds only features, labels"));
    }
}

fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_model_has_its_arrays_and_keeps_its_other_entries() {
    let (array, description) = (floats(NEWEST, &TYPED_ROW, &VALUES), ("configuration.json", &b"{}"[..]));
    let trained =
        [("coefficients.bin", &array[..]), ("updaterState.bin", &array), description, ("normalizer.bin", b"\0\x01")];
    let without_parameters = [("coefficients.bin", &[][..]), ("noParams.marker", &[]), description];
    for (parts, expected) in [(&trained[..], &["coefficients", "updaterState"][..]), (&without_parameters, &[])] {
        let (file, reader) = (zip_of(parts), open("auto", &zip_of(parts)));
        assert_eq!((reader.format(), &names(&reader)[..]), ("dl4j", expected));
        assert!(expected.iter().all(|name| values(&reader.read(name).unwrap()) == VALUES));
        assert_eq!(reader.metadata(), [("configuration.json".to_owned(), "{}".to_owned())]);
        assert_eq!(entries(&packed_and_restored(&reader)), entries(&file));
        assert_eq!(entries(&converted(&reader, "dl4j", "c")), entries(&file)[..3]);
    }
    assert!(writer("dl4j", "c").finish().unwrap_err().to_string().contains("set the metadata configuration.json"));
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_place() {
    let plain = |words: &[i64]| floats(NEWEST, words, &VALUES);
    let data = |record: Vec<u8>| [shape_record(NEWEST, &TYPED_ROW), record].concat();
    let packed = |sizes, ordinal| data(compressed_record(NEWEST, "FLOAT16", sizes, &[ordinal], &AS_FLOAT16));
    let cases = [
        ("nd4j", plain(&[2, 1, 5, 1, 2, 8192, 1, 99]), "leave the buffer"),
        ("nd4j", plain(&[2, 1, 5, 1, -1, 8192, 1, 99]), "before its buffer"),
        ("nd4j", plain(&[2, 1, 6, 1, 1, 8192, 1, 99]), "needs 6 elements, but the data has 5"),
        ("nd4j", plain(&[2, 1, 4, 1, 1, 8192, 1, 99]), "has 4 elements, but the data has 5"),
        ("nd4j", plain(&[1, 1 << 40, 0, 8192, 0, 99]), "but the data has 5"),
        ("nd4j", plain(&[2, 1 << 40, 1 << 40, 1, 1, 8192, 1, 99]), "overflows"),
        ("nd4j", plain(&[2, 1, 5, 1, 1, 8192, 1, 100]), "order is 100"),
        ("nd4j", plain(&[3, 1, 5, 1, 1, 8192, 1, 99]), "rank 3 needs 10"),
        ("nd4j", record(NEWEST, 1 << 40, "LONG", &[]), "1099511627776 words"),
        ("nd4j", record(NEWEST, 4, "FLOAT", &[0; 16]), "holds FLOAT"),
        ("nd4j", data(record(NEWEST, 1 << 61, "DOUBLE", &[])), "cut short"),
        ("nd4j", data(record(NEWEST, 5, "UTF8", &[])), "no strings"),
        ("nd4j", data(record(NEWEST, 5, "QUAD", &[])), "\"QUAD\""),
        ("nd4j", packed([10, 20, 5], 15), "the number 15"),
        ("nd4j", packed([10, 21, 5], 1), "the 21 bytes"),
        ("nd4j", packed([10, 16, 4], 1), "payload's 4 elements"),
        ("nd4j", packed([1 << 40, 20, 5], 1), "cut short"),
        ("nd4j", data(compressed_record(NEWEST, "\x1b[2J", [0, 20, 5], &[1], &[])), "\"\\u{1b}[2J\""),
        ("binaryserde", message(1, &[-1], 4, &[0; 40]), "negative rank"),
        ("binaryserde", message(1, &[33], 4, &[0; 40]), "rank is 33"),
        ("binaryserde", message(6, &ROW, 8, &[0; 20]), "era b has the number 6"),
        ("binaryserde", message(1, &[2, 1, 5, 1, 2, 0, 1, 99], 4, &[0; 20]), "does not fill the buffer"),
        ("binaryserde", message(1, &ROW, 4, &[0; 21]), "at byte 60"),
    ];
    for (format, file, cause) in cases {
        let message = open_in(Context::global(), format, &file).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("at byte"), "{cause}: {message}");
    }
}

#[test]
fn a_tiny_file_that_claims_a_terabyte_is_refused() {
    let data = compressed_record(NEWEST, "GZIP", [10, 1 << 40, 1 << 38], &[1], &[0; 10]);
    let file = [shape_record(NEWEST, &[1, 1 << 38, 1, 8192, 1, 99]), data].concat();
    assert_eq!(open("auto", &file).read(0).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn every_cut_is_refused_and_no_changed_byte_does_harm() {
    let context = Context::new().with("max_bytes", "1000000").unwrap();
    let arrays = [row(&VALUES), compress("GZIP", &row(&VALUES)), compress("THRESHOLD", &row(&VALUES))];
    for (format, era) in ["nd4j", "binaryserde"].into_iter().flat_map(|format| [(format, "a"), (format, "c")]) {
        for file in arrays.iter().map(|array| written(format, era, array)) {
            let decode = |file: &[u8]| open_in(&context, format, file)?.read(0)?.decompress();
            for at in 0..file.len() {
                assert!(decode(&file[..at]).is_err(), "{format} cut at {at}");
                for flip in [0x01, 0x80, 0xFF] {
                    let mut changed = file.clone();
                    changed[at] ^= flip;
                    assert!(
                        decode(&changed)
                            .map_or_else(|error| error.kind() != ErrorKind::Internal, |array| array.len() == 5)
                    );
                }
            }
        }
    }
}

#[test]
fn what_nd4j_cannot_hold_is_refused() {
    let strings = Array::from_strings(&["text"], &[1]).unwrap();
    let complex = Array::zeros(DType::Complex64, &[1], Order::C).unwrap();
    for format in ["nd4j", "binaryserde"] {
        for array in [&strings, &complex, &compress("GZIP", &complex)] {
            assert!(writer(format, "c").write("x", array).unwrap_err().to_string().contains("cannot hold"));
        }
        let error = writer(format, "a").begin("x", DType::Float16, &[1 << 16, 1 << 15], Order::C).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_view_comes_back(
        (shape, axes) in prop::collection::vec(0..4usize, 0..5).prop_flat_map(|shape| {
            let axes = Just((0..shape.len() as isize).collect::<Vec<_>>()).prop_shuffle();
            (Just(shape), axes)
        }),
        step in prop::sample::select(&[1, -1, 2][..]),
        format in prop::sample::select(&["nd4j", "binaryserde"][..]),
        era in prop::sample::select(&["a", "b", "c"][..]),
        compressed: bool,
    ) {
        let elements: Vec<f64> = (0..shape.iter().product()).map(|at: usize| at as f64).collect();
        let mut view = Array::from_slice(&elements, &shape).unwrap().permute(&axes).unwrap();
        if let Some(&size @ 1..) = view.shape().first() {
            view = view.slice(0, if step < 0 { size - 1 } else { 0 }, size.div_ceil(isize::unsigned_abs(step)), step).unwrap();
        }
        let array = if compressed { compress("GZIP", &view) } else { view.clone() };
        let found = read(format, &written(format, era, &array));
        prop_assert_eq!((found.shape(), found.dtype(), found.is_compressed()), (view.shape(), DType::Float64, compressed));
        prop_assert_eq!(found.to_vec::<f64>().unwrap(), view.to_vec::<f64>().unwrap());
    }
}
