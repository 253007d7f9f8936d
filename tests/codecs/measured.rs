//! EXACT's stages for multiples of a step, for fill values and for few distinct values.

use std::collections::BTreeSet;

use ndpress::{Coder, Context, DType, ErrorKind};

use crate::data::{Random, bytes_of};
use crate::exact::round_trip;
use crate::payload_format::chunk;
use crate::{at_each_level, decode, encode, plain_bytes, reference, with_threads};

pub struct Case {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub elements: Vec<u8>,
}

impl Case {
    fn new(name: &str, dtype: DType, shape: &[usize], mut value: impl FnMut(usize) -> f64) -> Self {
        let elements = (0..shape.iter().product()).flat_map(|at| bytes_of(dtype, value(at))).collect();
        Self { name: format!("{name} {dtype}"), dtype, shape: shape.into(), elements }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn encode(&self, coder: &Coder) -> Vec<u8> {
        encode(coder, self.dtype, &self.shape, &self.elements)
    }

    fn size(&self) -> f64 {
        self.encode(&with_threads("EXACT", 1)).len() as f64
    }
}

/// Whole numbers from 0 to about `range`, which are smooth along the rows and columns of each slice.
fn terrain([slices, rows, columns]: [usize; 3], range: f64) -> Vec<f64> {
    let mut random = Random(11);
    let height = |at: usize| {
        let (z, y, x) = ((at / columns / rows) as f64, (at / columns % rows) as f64, (at % columns) as f64);
        let wave = (x / 17.0 + z / 9.0).sin() * (y / 23.0).cos();
        (range * (0.5 + 0.48 * wave) + random.normal()).round().max(0.0)
    };
    (0..slices * rows * columns).map(height).collect()
}

/// About a third of each slice, in islands.
fn is_land([_, rows, columns]: [usize; 3], at: usize) -> bool {
    ((at % columns) as f64 / 5.0).sin() + ((at / columns % rows) as f64 / 4.0).cos() > 0.5
}

type Formula = fn(f64) -> f64;

/// The ways in which programs turn a whole number into a float.
const FORMULAS: [(&str, DType, Formula); 9] = [
    ("tenths", DType::Float32, |n| n / 10.0),
    ("hundredths", DType::Float64, |n| (n - 900.0) / 100.0),
    ("feet", DType::Float32, |n| (n as f32 * 3.28).into()),
    ("packed", DType::Float32, |n| (n as f32 * 0.001_837_2 + 271.3).into()),
    ("packed", DType::Float64, |n| n * 0.001_837_219_4 + 271.304_1),
    ("fixed point", DType::Float32, |n| n / 64.0 - 17.3),
    ("sevenths", DType::Float64, |n| n / 7.0),
    ("whole", DType::Float32, |n| n),
    ("left-aligned", DType::Int32, |n| n * 256.0),
];

fn normalized(pixel: f64, channel: usize) -> f64 {
    ((pixel as f32 / 255.0 - [0.485, 0.456, 0.406][channel]) / [0.229, 0.224, 0.225][channel]).into()
}

/// An array of each kind that the stages are for.
fn cases(shape: [usize; 3]) -> Vec<Case> {
    use DType::*;
    let (heights, pixels, mut random) = (terrain(shape, 3000.0), terrain(shape, 250.0), Random(12));
    let slice = shape[1] * shape[2];
    let or_fill = |at, fill, value| if is_land(shape, at) { fill } else { value };
    let mut cases: Vec<Case> =
        FORMULAS.map(|(name, dtype, formula)| Case::new(name, dtype, &shape, |at| formula(heights[at]))).into();
    cases.extend([
        Case::new("exceptions", Float32, &shape, |at| heights[at] / 10.0 + f64::from(at % 97 == 5) * random.uniform()),
        Case::new("a step for each slice", Float32, &shape, |at| heights[at] * (0.37 + (at / slice) as f64).sqrt()),
        Case::new("tenths and land", Float32, &shape, |at| or_fill(at, -1e10, heights[at] / 10.0)),
        Case::new("land", Float32, &shape, |at| or_fill(at, 1e20, 280.0 + (heights[at] + random.uniform()) / 99.0)),
        Case::new("gaps", Float64, &shape, |at| or_fill(at, f64::NAN, heights[at] + random.uniform())),
        Case::new("land", Int16, &shape, |at| or_fill(at, -32767.0, heights[at])),
        Case::new("gamma", Float32, &shape, |at| (pixels[at] / 255.0).powf(2.2)),
        Case::new("gamma and land", Float64, &shape, |at| or_fill(at, f64::NAN, (pixels[at] / 255.0).powf(2.2))),
        Case::new("decibels", Float64, &shape, |at| ((heights[at] / 4.0).round() + 1.0).log10()),
        Case::new("planar", Float32, &shape, |at| normalized(pixels[at], at / slice % 3)),
        Case::new("interleaved", Float32, &[shape[1], shape[2], 3], |at| normalized(pixels[at / 3], at % 3)),
    ]);
    cases
}

/// Arrays that between them reach each stage of `docs/format-stages.md`.
pub fn small_cases() -> Vec<Case> {
    cases([3, 30, 40]).into_iter().chain(plain_bytes::small_cases()).collect()
}

#[test]
fn each_kind_round_trips_at_every_level() {
    let coders = at_each_level("EXACT");
    for case in [[3, 13, 15], [3, 61, 67]].into_iter().flat_map(cases) {
        round_trip(&coders, case.dtype, &case.shape, &case.elements, &case.name);
    }
}

#[test]
fn threads_do_not_change_the_stages() {
    let elements: Vec<u8> = cases([3, 150, 160])
        .into_iter()
        .filter(|case| case.dtype == DType::Float32)
        .flat_map(|case| case.elements)
        .collect();
    let coders = [1, 2, 8].map(|threads| with_threads("EXACT", threads));
    round_trip(&coders, DType::Float32, &[elements.len() / 4 / 150 / 160, 150, 160], &elements, "a mixture");
}

#[test]
fn odd_floats_survive_among_any_kind() {
    let (coders, mut random) = (at_each_level("EXACT"), Random(13));
    for mut case in cases([3, 40, 50]).into_iter().filter(|case| case.dtype.is_float()) {
        let (dtype, size) = (case.dtype, case.dtype.size().unwrap());
        // Signed zeros, infinities, subnormals, and multiples far past what 24 or 31 bits count.
        let numbers = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 1e-42, -1e-320, 1_677_721.7, 3e9, -3e38, 1e308];
        let mut odd: Vec<Vec<u8>> = numbers.map(|number| bytes_of(dtype, number)).into();
        // A signalling NaN with a payload, and a negative quiet one.
        odd.extend([[&[1], &bytes_of(dtype, f64::INFINITY)[1..]].concat(), vec![0xFF; size]]);
        for round in 0..3 {
            for word in odd.iter().cycle().take(odd.len() << (2 * round)) {
                let at = random.below(case.count()) * size;
                case.elements[at..at + size].copy_from_slice(word);
            }
            round_trip(&coders, dtype, &case.shape, &case.elements, &case.name);
        }
    }
}

#[test]
fn any_step_offset_and_shape_round_trips() {
    let (coders, mut random) = (at_each_level("EXACT"), Random(14));
    for _ in 0..150 {
        let shape = [1 + random.below(4), 1 + random.below(40), 1 + random.below(90)];
        let dtype = [DType::Float32, DType::Float64, DType::Float16, DType::Int64, DType::Complex64][random.below(5)];
        let magnitude = [3.0, 40.0, 300.0][random.below(3)];
        let step = 10_f64.powf(magnitude * (2.0 * random.uniform() - 1.0));
        let offset = step * [0.0, 1e3, -1e9][random.below(3)] * random.uniform();
        let heights = terrain(shape, 2_f64.powi(random.below(34) as i32));
        let (fill, holes_in_100) = ([f64::NAN, 0.0, -9999.0][random.below(3)], [0, 2, 50, 98][random.below(4)]);
        let value = |at: usize| if random.below(100) < holes_in_100 { fill } else { heights[at] * step + offset };
        let case = Case::new(&format!("{step:e} and {offset:e}"), dtype, &shape, value);
        let payload = round_trip(&coders, dtype, &shape, &case.elements, &case.name);
        assert!(reference::decode(dtype, &payload, &mut BTreeSet::new()) == case.elements, "{}", case.name);
    }
}

#[test]
fn multiples_of_a_step_cost_what_their_integers_do() {
    let shape = [4, 150, 160];
    let heights = terrain(shape, 3000.0);
    let integers = Case::new("heights", DType::Int16, &shape, |at| heights[at]).size();
    for (name, dtype, formula) in FORMULAS {
        let size = Case::new(name, dtype, &shape, |at| formula(heights[at])).size();
        assert!(size < 1.1 * integers, "{name} {dtype}: {size} bytes against {integers}");
    }
}

#[test]
fn rescaled_pixels_cost_what_their_bytes_do() {
    let pixels = terrain([3, 150, 160], 250.0);
    let planar = ([3, 150, 160], pixels.clone(), (|at| at / (150 * 160)) as fn(usize) -> usize);
    let interleaved = (0..pixels.len()).map(|at| pixels[at % 3 * 150 * 160 + at / 3]).collect();
    for (shape, pixels, channel) in [planar, ([150, 160, 3], interleaved, |at| at % 3)] {
        let bytes = Case::new("pixels", DType::UInt8, &shape, |at| pixels[at]).size();
        let cases = [
            Case::new("over 255", DType::Float32, &shape, |at| pixels[at] / 255.0),
            Case::new("normalized", DType::Float32, &shape, |at| normalized(pixels[at], channel(at))),
            Case::new("gamma", DType::Float64, &shape, |at| (pixels[at] / 255.0).powf(2.2)),
        ];
        for case in cases {
            assert!(case.size() < 1.1 * bytes, "{} {shape:?}: {} bytes against {bytes}", case.name, case.size());
        }
    }
}

#[test]
fn land_costs_less_than_the_sea_that_it_covers() {
    let shape = [4, 150, 160];
    let heights = terrain(shape, 3000.0);
    for (dtype, step, fill) in
        [(DType::Float32, 0.1, 1e20), (DType::Float64, 0.1, f64::NAN), (DType::Int16, 1.0, -32767.0)]
    {
        let sea = Case::new("sea", dtype, &shape, |at| heights[at] * step).size();
        let coast = Case::new("coast", dtype, &shape, |at| if is_land(shape, at) { fill } else { heights[at] * step });
        assert!(coast.size() < sea, "{dtype}: {} bytes against {sea}", coast.size());
    }
}

#[test]
fn compatible_writes_only_the_stages_of_the_first_release() {
    let coder = Context::new().with("compatible", "0.1").unwrap().codec("EXACT").unwrap();
    for case in small_cases() {
        let mut met = BTreeSet::new();
        assert!(reference::decode(case.dtype, &case.encode(&coder), &mut met) == case.elements, "{}", case.name);
        for stage in ["holes", "scaled", "table", "shifted", "ranges"] {
            assert!(!met.contains(stage), "{}: {stage}", case.name);
        }
    }
}

/// A run of words whose planes are all stored.
fn stored_run(width: usize, words: &[u8]) -> Vec<u8> {
    let plane = |byte| [0].into_iter().chain(words.iter().copied().skip(byte).step_by(width));
    [0].into_iter().chain((0..width).flat_map(plane)).collect()
}

/// Decodes a body as 100 words at each level, and gives the first word or the message.
fn outcome(dtype: DType, body: &[&[u8]]) -> Result<Vec<u8>, String> {
    let decode = |coder: &Coder| match decode(coder, dtype, 100, &chunk(1, 100, &body.concat())) {
        Ok(elements) => Ok(elements[..dtype.size().unwrap()].to_vec()),
        Err(error) if error.kind() == ErrorKind::Corrupt => Err(error.to_string()),
        Err(error) => panic!("{error}"),
    };
    let outcomes: Vec<_> = at_each_level("EXACT").iter().map(decode).collect();
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
    outcomes[0].clone()
}

/// One-byte words that are all 3.
const THREES: &[u8] = &[0, 1, 3];

#[test]
fn a_step_that_is_zero_huge_or_not_finite_is_refused() {
    let scaled = |grid: [f64; 3], corrections: &[u8]| {
        let grid = stored_run(8, grid.map(f64::to_le_bytes).as_flattened());
        outcome(DType::Float32, &[&[0x41, 1, 0, 0, 0, 0, 100], &grid, THREES, corrections])
    };
    assert_eq!(scaled([0.5, 1.0, 10.0], &[0]).unwrap(), 0.25_f32.to_le_bytes());
    let steps = [0.0, -1.0, 1e39, f64::INFINITY, f64::NAN].map(|step| [step, 0.0, 1.0]);
    for grid in
        steps.into_iter().chain([[1.0, f64::NAN, 1.0], [1.0, -1e39, 1.0], [1.0, 0.0, 0.0], [1.0, 0.0, f64::NAN]])
    {
        assert!(scaled(grid, &[0]).unwrap_err().contains("out of range"), "{grid:?}");
    }
    assert!(scaled([1.0, 0.0, 1.0], &[2]).unwrap_err().contains("runs of corrections"));
    assert!(scaled([1.0, 0.0, 1.0], &[1, 0, 0, 7]).unwrap_err().contains("cut short"));
    let groups = |words: u8| outcome(DType::Float32, &[&[0x41, 1, 0, 0, 0, 0, words]]).unwrap_err();
    assert!([0, 63, 101].into_iter().all(|words| groups(words).contains("a step for every")));
}

#[test]
fn a_table_that_does_not_fit_is_refused() {
    let table = |channels: u8, stride: u8, entries: u8| {
        let words: Vec<u8> = (0..u16::from(channels) * u16::from(entries)).flat_map(u16::to_le_bytes).collect();
        let run = if words.len() < 100 { stored_run(2, &words) } else { vec![0, 1, 0, 1, 0] };
        outcome(DType::Int16, &[&[0x42, channels, stride, entries], &run, THREES])
    };
    assert_eq!(table(2, 1, 4).unwrap(), [3, 0]);
    assert!(table(1, 1, 3).unwrap_err().contains("the rank 3 in a table of 3"));
    for (channels, entries) in [(1, 0), (1, 101), (4, 26)] {
        assert!(table(channels, 1, entries).unwrap_err().contains("does not fit"));
    }
    for (channels, stride) in [(0, 1), (5, 1), (1, 0), (1, 101)] {
        assert!(table(channels, stride, 4).unwrap_err().contains("channels"));
    }
}

#[test]
fn a_shift_past_the_word_is_refused() {
    assert_eq!(outcome(DType::Int16, &[&[0x43, 9], THREES]).unwrap(), [0, 6]);
    for bits in [0, 16] {
        assert!(outcome(DType::Int16, &[&[0x43, bits], THREES]).unwrap_err().contains("shifts"));
    }
}
