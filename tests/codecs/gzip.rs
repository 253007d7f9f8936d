//! GZIP against ND4J's form, the `gzip` program and damaged payloads.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use ndpress::{Coder, Context, DType, ErrorKind, f16};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ONE_TO_FIVE: [f32; 5] = [1.0, 2.0, 3.0, 4.0, 5.0];

fn gzip() -> Coder {
    Context::new().codec("GZIP").unwrap()
}

fn encode(coder: &Coder, dtype: DType, bytes: &[u8]) -> Vec<u8> {
    coder.encode_new(dtype, &[bytes.len() / dtype.size().unwrap()], bytes).unwrap().to_vec()
}

fn decode(dtype: DType, count: usize, payload: &[u8]) -> ndpress::Result<Vec<u8>> {
    let mut bytes = vec![0xAB; count * dtype.size().unwrap()];
    gzip().decode(dtype, &[count], payload, &mut bytes).map(|()| bytes)
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn inflate(payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(payload).read_to_end(&mut bytes).unwrap();
    bytes
}

/// A buffer record of 1 to 5 as float32, after the given mode and length.
fn record(start: &[u8]) -> Vec<u8> {
    [start, b"\0\x05FLOAT", ONE_TO_FIVE.map(f32::to_be_bytes).as_flattened()].concat()
}

fn noise(seed: u64) -> impl Iterator<Item = u32> {
    let step = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(seed), step).skip(1).map(|state| (state >> 32) as u32)
}

/// Bell-shaped float32 with full precision, like a layer's weights.
fn weights(count: usize) -> Vec<u8> {
    let centred = |bits: u32| bits as i32 as f32 / 1e11;
    noise(1).zip(noise(2)).take(count).flat_map(|(a, b)| (centred(a) + centred(b)).to_le_bytes()).collect()
}

/// Stretches that call for each kind of block, across several threads' jobs.
fn mixture() -> Vec<u8> {
    let random = noise(3).take(50_000).flat_map(u32::to_le_bytes).collect();
    let ramp = (0..60_000).flat_map(|at| (50.0 + at as f32 * 1e-3).to_le_bytes()).collect();
    [weights(200_000), ramp, vec![0; 300_000], random, weights(1000).repeat(100), weights(30_001)].concat()
}

#[test]
fn decodes_what_java_wrote() {
    let hex = "1f8b08000000000000ff6310f0f58c70758977710c718c0f890c700d668000560656371f7fc710fb\
               0606060720df01483880d80b1818008b3129a135000000";
    let payload: Vec<u8> =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
    assert_eq!(decode(DType::Float32, 5, &payload).unwrap(), bytemuck::bytes_of(&ONE_TO_FIVE));
}

#[test]
fn writes_and_reads_the_record_of_each_era() {
    let bytes = bytemuck::bytes_of(&ONE_TO_FIVE);
    let newest = record(b"\0\x10MIXED_DATA_TYPES\0\0\0\0\0\0\0\x05");
    assert_eq!(inflate(&encode(&gzip(), DType::Float32, bytes)), newest);
    let eras = [
        ("a", record(b"\0\x07JAVACPP\0\0\0\x05")),
        ("b", record(b"\0\x0aLONG_SHAPE\0\0\0\0\0\0\0\x05")),
        ("c", newest),
    ];
    for (era, record) in eras {
        assert_eq!(inflate(&encode(&gzip().with("era", era).unwrap(), DType::Float32, bytes)), record);
        assert_eq!(decode(DType::Float32, 5, &deflate(&record)).unwrap(), bytes);
    }
    for start in [&b"\0\x04HEAP\0\0\0\x05"[..], b"\0\x06DIRECT\0\0\0\x05"] {
        assert_eq!(decode(DType::Float32, 5, &deflate(&record(start))).unwrap(), bytes);
    }
}

#[test]
fn a_type_that_nd4j_lacks_is_recorded_as_bytes() {
    let bytes: Vec<u8> = (0..16).collect();
    let expected = [&b"\0\x10MIXED_DATA_TYPES\0\0\0\0\0\0\0\x10\0\x05UBYTE"[..], &bytes].concat();
    for dtype in [DType::Complex64, DType::Complex128, DType::Float8E4M3] {
        assert_eq!(inflate(&encode(&gzip(), dtype, &bytes)), expected);
    }
}

#[test]
fn the_stored_type_is_converted_to_the_one_asked_for() {
    let payload = deflate(&record(b"\0\x07JAVACPP\0\0\0\x05"));
    assert_eq!(decode(DType::Float64, 5, &payload).unwrap(), bytemuck::bytes_of(&ONE_TO_FIVE.map(f64::from)));
    assert_eq!(decode(DType::Float16, 5, &payload).unwrap(), bytemuck::bytes_of(&ONE_TO_FIVE.map(f16::from_f32)));

    let long: Vec<f32> = (0..100_000).map(|index| index as f32).collect();
    let widened: Vec<f64> = long.iter().copied().map(f64::from).collect();
    let payload = encode(&gzip(), DType::Float32, bytemuck::cast_slice(&long));
    assert!(decode(DType::Float64, long.len(), &payload).unwrap() == bytemuck::cast_slice::<_, u8>(&widened));
}

#[test]
fn the_gzip_program_inflates_it_to_the_record() {
    let bytes = mixture();
    let mut expected =
        [&b"\0\x10MIXED_DATA_TYPES"[..], &(bytes.len() as u64 / 4).to_be_bytes(), b"\0\x05FLOAT"].concat();
    expected.extend(bytes.chunks(4).flat_map(|element| element.iter().rev()));
    for level in ["0", "1", "6", "9"] {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&encode(&gzip().with("level", level).unwrap(), DType::Float32, &bytes)).unwrap();
        let output = Command::new("gzip").arg("-dc").stdin(Stdio::from(file.reopen().unwrap())).output().unwrap();
        assert!(output.status.success(), "level {level}: {}", String::from_utf8_lossy(&output.stderr));
        assert!(output.stdout == expected, "level {level}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_cpu() {
    let bytes = mixture();
    let payload = |threads, cpu| {
        let context = Context::new().with("threads", threads).unwrap().with("cpu", cpu).unwrap();
        encode(&context.codec("GZIP").unwrap(), DType::Float32, &bytes)
    };
    let reference = payload("1", "scalar");
    assert!(decode(DType::Float32, bytes.len() / 4, &reference).unwrap() == bytes);
    for (threads, cpu) in [("2", "scalar"), ("1", "avx2"), ("1", "auto"), ("8", "auto")] {
        assert!(payload(threads, cpu) == reference, "{threads} threads, {cpu}");
    }
}

#[test]
fn every_cut_and_any_surplus_is_refused() {
    let payload = encode(&gzip(), DType::Float32, &weights(100));
    for len in 0..payload.len() {
        let error = decode(DType::Float32, 100, &payload[..len]).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains("cut short"), "{len}: {error}");
    }
    for surplus in [vec![0], deflate(b""), payload.clone()] {
        let error = decode(DType::Float32, 100, &[&payload[..], &surplus].concat()).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains("too long"), "{error}");
    }
}

#[test]
fn a_record_that_disagrees_with_the_job_or_itself_is_refused() {
    let good = record(b"\0\x07JAVACPP\0\0\0\x05");
    let cases = [
        (good.clone(), 4, "holds 5 FLOAT elements, but 4 are needed"),
        (good.clone(), 6, "holds 5 FLOAT elements, but 6 are needed"),
        (good[..good.len() - 1].to_vec(), 5, "cut short"),
        (good[..11].to_vec(), 5, "cut short"),
        ([good, vec![0; 8 << 20]].concat(), 5, "goes on after 5 elements"),
        (record(b"\0\x0aLONG_SHAPE\0\0\x01\0\0\0\0\0"), 5, "holds 1099511627776 FLOAT elements"),
        (record(b"\0\x07JAVACPP\xff\xff\xff\xff"), 5, "negative length -1"),
        (record(b"\0\x05STACK\0\0\0\x05"), 5, "\"STACK\" is not one of ND4J's allocation modes"),
        (b"\0\x04HEAP\0\0\0\x05\0\x04UTF8".to_vec(), 5, "a UTF8 record"),
        (b"\0\x04HEAP\0\0\0\x05\0\x07UNKNOWN".to_vec(), 5, "\"UNKNOWN\" is not one of ND4J's types"),
    ];
    for (record, count, message) in cases {
        let error = decode(DType::Float32, count, &deflate(&record)).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_changed_byte_never_gives_other_elements() {
    let bytes = weights(300);
    let payload = encode(&gzip(), DType::Float32, &bytes);
    for at in 0..payload.len() {
        let mut damaged = payload.clone();
        damaged[at] ^= 0x10;
        match decode(DType::Float32, 300, &damaged) {
            Ok(decoded) => assert_eq!(decoded, bytes),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Corrupt),
        }
    }
}

#[test]
fn bad_options_are_refused() {
    for (key, value) in [("era", "d"), ("level", "10"), ("level", "fast")] {
        assert_eq!(gzip().with(key, value).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

/// Our size over that of zlib-rs at level 6, which deflates the same record.
fn size_against_zlib(dtype: DType, bytes: &[u8]) -> f64 {
    let payload = encode(&gzip(), dtype, bytes);
    assert!(decode(dtype, bytes.len() / dtype.size().unwrap(), &payload).unwrap() == bytes);
    payload.len() as f64 / deflate(&inflate(&payload)).len() as f64
}

#[test]
fn each_kind_of_data_gets_a_block_that_suits_it() {
    let count = 100_000;
    let singles = |values: &mut dyn Iterator<Item = f32>| values.take(count).flat_map(f32::to_le_bytes).collect();
    let longs = |values: &mut dyn Iterator<Item = u64>| values.take(count).flat_map(u64::to_le_bytes).collect();
    let wave = |at: u32| 280.0 + 20.0 * (at as f32 / 5000.0).sin();
    let phrase = |bits: u32| noise((bits % 300).into()).take(5).map(|token| u64::from(token % 30_000));
    let cases: [(&str, DType, Vec<u8>, f64); 8] = [
        ("weights", DType::Float32, weights(count), 1.01),
        ("repeated rows", DType::Float32, weights(5000).repeat(20), 1.05),
        (
            "sparse",
            DType::Float32,
            singles(&mut noise(4).map(|bits| if bits % 20 == 0 { bits as f32 } else { 0.0 })),
            1.05,
        ),
        ("rectified", DType::Float32, singles(&mut noise(3).map(|bits| (bits as i32 as f32).max(0.0))), 1.02),
        ("wave", DType::Float32, singles(&mut noise(8).zip(0..).map(|(bits, at)| wave(at) + bits as f32 / 1e11)), 1.03),
        ("ramp", DType::Float32, singles(&mut (0..).map(|at| 50.0 + at as f32 * 2.4e-5)), 1.0),
        (
            "sorted",
            DType::UInt64,
            longs(&mut noise(5).zip(0..).map(|(bits, at)| at * 100 + u64::from(bits % 100))),
            1.0,
        ),
        ("tokens", DType::UInt64, longs(&mut noise(6).flat_map(phrase)), 1.05),
    ];
    for (name, dtype, bytes, most) in cases {
        let ratio = size_against_zlib(dtype, &bytes);
        assert!(ratio < most, "{name}: {ratio}");
    }
}

#[test]
fn a_long_record_is_searched_if_it_gains_as_a_whole() {
    let (dense, repeated) = (weights(2 << 20), weights(1000).repeat(500));
    let len = |level, bytes: &[u8]| encode(&gzip().with("level", level).unwrap(), DType::Float32, bytes).len();
    let with_few = [&dense[..], &repeated[..128 << 10]].concat();
    assert_eq!(len("6", &with_few), len("1", &with_few));
    assert!(len("6", &[&dense[..], &repeated].concat()) < len("6", &dense) + repeated.len() / 20);
}

#[test]
fn runs_of_every_length_come_back() {
    let mut bytes = Vec::new();
    for (len, bits) in (0..800).zip(noise(7)) {
        bytes.extend(std::iter::repeat_n(bits as u8, len));
    }
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    for dtype in [DType::UInt8, DType::Int16, DType::Int32, DType::Int64, DType::Complex128] {
        let payload = encode(&gzip().with("level", "1").unwrap(), dtype, &bytes);
        assert!(payload.len() < bytes.len() / 10, "{dtype}");
        assert!(decode(dtype, bytes.len() / dtype.size().unwrap(), &payload).unwrap() == bytes, "{dtype}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_of_any_type_come_back(
        dtype in prop::sample::select(DType::ALL).prop_filter("fixed width", |dtype| dtype.size().is_some()),
        count in prop_oneof![0..130usize, 130..20_000usize],
        alphabet in 1..=256u32,
        seed: u64,
        level in 0..=9u32,
    ) {
        let bytes: Vec<u8> = noise(seed).take(count * dtype.size().unwrap()).map(|bits| (bits % alphabet) as u8).collect();
        let payload = encode(&gzip().with("level", &level.to_string()).unwrap(), dtype, &bytes);
        prop_assert!(decode(dtype, count, &payload).unwrap() == bytes);
    }
}
