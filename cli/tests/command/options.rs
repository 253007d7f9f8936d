//! Options that choose tensors and types, and the warnings about them.

use ndpress::{Array, DType, Reader, Writer};

use crate::Sandbox;

#[test]
fn dtype_changes_one_kind_of_number_and_min_rank_spares_vectors() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("convert m.safetensors -o h.safetensors --dtype float16 --min-rank 2").text().contains("lossy"));
    let [original, half] = ["m", "h"].map(|name| Reader::open(sandbox.path(&format!("{name}.safetensors"))).unwrap());
    let types = ["ids", "a.norm", "a.weight"].map(|name| half.read(name).unwrap().dtype());
    assert_eq!(types, [DType::Int64, DType::Float32, DType::Float16]);
    let values = |reader: &Reader| reader.read("a.weight").unwrap().to_dtype(DType::Float32).unwrap().to_vec::<f32>();
    let within_half_a_place = |(a, b): (&f32, f32)| (a - b).abs() <= a.abs() / 2048.0 + 3e-8;
    assert!(values(&original).unwrap().iter().zip(values(&half).unwrap()).all(within_half_a_place));
    sandbox.ok("compress m.safetensors -o q.ndp --codec Q8_0 --min-rank 2");
    let quantized = Reader::open(sandbox.path("q.ndp")).unwrap();
    let lossy = quantized.tensors().iter().filter(|tensor| tensor.is_lossy()).map(|tensor| tensor.name.as_str());
    assert_eq!(lossy.collect::<Vec<_>>(), ["a.weight", "b.weight"]);
}

#[test]
fn what_has_no_effect_or_misleads_gets_a_warning() {
    let sandbox = Sandbox::new();
    for (line, words) in [
        ("convert m.safetensors -o 1.safetensors --deflate", "deflate has no effect"),
        ("convert m.safetensors -o 2.npz --min-rank 2", "min_rank has no effect"),
        ("compress m.safetensors -o 3.ndp --exclude x", "exclude has no effect"),
        ("compress m.safetensors -o 4.npz", "4.npz is an ndpress archive, despite its name"),
        ("convert m.safetensors -o 5.npz --format safetensors", "5.npz is safetensors"),
        ("decompress 3.ndp -o 6.npz", "restored as it was"),
    ] {
        let ran = sandbox.ok(line);
        assert!(ran.stderr.contains(words), "{line}: {}", ran.stderr);
    }
    assert_eq!(sandbox.ok("compress m.safetensors --max-bytes 2G").stderr, "");
}

#[test]
fn values_that_cease_to_be_infinite_are_counted() {
    let sandbox = Sandbox::new();
    let mut writer = Writer::create(sandbox.path("mask.npy")).unwrap();
    let mask = [0.0, f32::NEG_INFINITY, f32::INFINITY, f32::NAN, 1.0];
    writer.write("array", &Array::from_slice(&mask, &[5]).unwrap()).unwrap();
    writer.finish().unwrap();
    assert!(sandbox.ok("compress mask.npy -f --codec FLOAT8_E4M3").stderr.contains("became NaN: 2 values"));
    assert!(sandbox.ok("compress mask.npy -f --codec INT8").stderr.contains("from NaN or infinity: 3 values"));
    assert_eq!(sandbox.ok("compress mask.npy -f --codec FLOAT16").stderr, "");
}

#[test]
fn convert_salvages_the_sound_tensors() {
    let sandbox = Sandbox::new();
    let mut archive = sandbox.ok("compress m.safetensors -c").stdout;
    archive[100_000] ^= 1;
    sandbox.write("m.ndp", archive);
    sandbox.fails("convert m.ndp -o rest.npz", 1, "a.weight");
    assert!(sandbox.pipe("convert m.ndp -o rest.npz --salvage", &[], 1).stderr.contains("lost: tensor \"a.weight\""));
    let ran = sandbox.pipe("diff m.safetensors rest.npz", &[], 1);
    assert!(ran.text().ends_with("0 changed, 0 added, 1 removed, 3 the same\n"));
}
