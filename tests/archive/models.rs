//! PyTorch's and GGUF's files. `data/models/make.py` wrote the sound ones, and has their values.

use ndpress::format::{self, Placement, State, StateTensor};
use ndpress::{Array, Context, DType, ErrorKind, Order, ReadOptions, Reader};

use crate::{assert_same, compress, decompress, memory, names, open, open_with, refused, trickle, written};

const CHECKPOINTS: [&[u8]; 3] = [
    include_bytes!("data/models/zip.pt"),
    include_bytes!("data/models/legacy.pt"),
    include_bytes!("data/models/legacy-protocol-5.pt"),
];
const RARE: &[u8] = include_bytes!("data/models/rare.pt");
const GGUF: &[u8] = include_bytes!("data/models/small.gguf");

/// Readers of a file, of it as a pipe, and of its archive, which must restore it.
fn readers(file: &[u8]) -> [Reader; 3] {
    let archive = open(&compress(&open(file).unwrap()).unwrap()).unwrap();
    assert!(*decompress(&archive).unwrap().output.unwrap() == *file);
    [open(file).unwrap(), open_with(trickle(file), "one_pass").unwrap(), archive]
}

fn floats(shape: &[usize], value: impl Fn(usize, usize) -> usize) -> Array {
    let values: Vec<_> = (0..shape[0] * shape[1]).map(|at| value(at / shape[1], at % shape[1]) as f32).collect();
    Array::from_slice(&values, shape).unwrap()
}

/// Reads a matrix whole, into memory, and without its first row and column.
fn assert_matrix(reader: &Reader, name: &str, shape: [usize; 2], value: fn(usize, usize) -> usize) {
    let expected = floats(&shape, value);
    assert_same(&reader.read(name).unwrap(), &expected);
    let mut own = vec![0; 4 * expected.len()];
    reader.read_into(name, Order::F, &mut own).unwrap();
    assert_eq!(own, expected.with_bytes(Order::F, <[u8]>::to_vec).unwrap());
    let corner = shape.map(|size| size - 1);
    assert_same(&reader.read_box(name, &[1, 1], &corner).unwrap(), &floats(&corner, |y, x| value(y + 1, x + 1)));
}

#[test]
fn every_read_gives_the_values_of_a_view() {
    for reader in CHECKPOINTS.into_iter().flat_map(readers) {
        assert_matrix(&reader, "model.base", [4, 6], |y, x| 6 * y + x);
        assert_matrix(&reader, "model.transposed", [6, 4], |y, x| 6 * x + y);
        assert_matrix(&reader, "model.strided", [3, 3], |y, x| 6 + 6 * y + 2 * x);
        assert_matrix(&reader, "model.expanded", [3, 6], |_, x| 12 + x);
        assert_same(&reader.read("slice").unwrap(), &Array::from_slice(&[2i16, 5], &[2]).unwrap());
        let all = reader.read_many(0..reader.tensors().len()).unwrap();
        assert_eq!(all.len(), 5);
        all.iter().enumerate().for_each(|(index, array)| assert_same(array, &reader.read(index).unwrap()));
    }
}

#[test]
fn a_checkpoints_state_is_its_pickle() {
    let text = |text: &str| State::Text(text.to_owned());
    let tensor = |name: &str, class: &str, storage, offset, strides: &[i64]| {
        let placement = Some(Placement::new(storage, offset, strides));
        let requires_grad = class == "torch.nn.Parameter";
        State::Tensor(StateTensor::new(name, class, requires_grad, placement))
    };
    let model = State::Dict(vec![
        (text("base"), tensor("model.base", "torch.nn.Parameter", 0, 0, &[24, 4])),
        (text("transposed"), tensor("model.transposed", "torch.Tensor", 0, 0, &[4, 24])),
        (text("strided"), tensor("model.strided", "torch.Tensor", 0, 24, &[24, 8])),
        (text("expanded"), tensor("model.expanded", "torch.Tensor", 0, 48, &[0, 4])),
    ]);
    let namespace = State::Object {
        class: "argparse.Namespace".to_owned(),
        arguments: Vec::new(),
        state: Some(Box::new(State::Dict(vec![(text("name"), text("run"))]))),
    };
    let big = State::BigInt(vec![0, 0, 0, 0, 0, 0, 0, 0, 0x40]);
    let rest = vec![State::Int(7), State::Float(0.5), State::None, State::Bytes(vec![0xff]), big, namespace];
    let expected = State::Dict(vec![
        (text("model"), State::Object { class: "collections.OrderedDict".into(), arguments: vec![model], state: None }),
        (text("slice"), tensor("slice", "torch.Tensor", 1, 4, &[6])),
        (text("rest"), State::Tuple(rest)),
    ]);
    for reader in CHECKPOINTS.into_iter().flat_map(readers) {
        assert_eq!(reader.state().unwrap().as_ref(), Some(&expected));
    }
}

#[test]
fn rare_tensors_are_listed_by_their_parts() {
    let expected = "(1, 'key').2.weight conjugated float8 quantized quantized.scales quantized.zero_points \
                    sparse.indices sparse.values";
    for reader in readers(RARE) {
        let mut names = names(&reader);
        names.sort();
        assert_eq!(names.join(" "), expected);
        let conjugated = reader.read("conjugated").unwrap().with_bytes(Order::C, <[u8]>::to_vec).unwrap();
        assert_eq!(conjugated, [1f32.to_le_bytes(), (-2f32).to_le_bytes()].concat());
    }
}

#[test]
fn gguf_gives_values_where_it_can_and_else_bytes() {
    for reader in readers(GGUF) {
        assert_matrix(&reader, "plain", [4, 6], |y, x| 6 * y + x);
        assert_matrix(&reader, "q8", [2, 64], |y, x| 64 * y + x);
        let q5 = &reader.tensors()[2];
        assert_eq!(
            (q5.dtype, q5.type_text.as_deref(), &q5.shape[..]),
            (DType::Opaque, Some("gguf:Q5_0"), &[2, 32][..])
        );
        let mut bytes = [0; 44];
        reader.read_into("q5", Order::C, &mut bytes).unwrap();
        assert!(bytes.into_iter().eq(0..44));
        assert!(reader.metadata().contains(&("words".to_owned(), r#"[["a", "b"], ["c"]]"#.to_owned())));
    }
}

#[test]
fn a_changed_byte_is_refused_or_comes_back() {
    let options = ReadOptions::new(&Context::new().with("threads", "1").unwrap().with("max_bytes", "1M").unwrap());
    for file in [CHECKPOINTS[1], GGUF] {
        for (at, flip) in (0..file.len()).flat_map(|at| [(at, 0x01), (at, 0x80)]) {
            let mut changed = file.to_vec();
            changed[at] ^= flip;
            match Reader::with_options(memory(&changed), &options) {
                Ok(reader) if format::verify(&reader).is_ok() => {
                    let archive = open(&compress(&reader).unwrap()).unwrap();
                    assert!(*decompress(&archive).unwrap().output.unwrap() == *changed, "byte {at}");
                }
                Ok(_) => {}
                Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "byte {at}: {error}"),
            }
        }
    }
}

/// A file in the old layout, with the opcodes `object` and one storage of four bytes.
fn legacy(object: &[u8]) -> Vec<u8> {
    let start = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}.\x80\x02";
    [&start[..], object, b".\x80\x02]U\x01ka.", &4u64.to_le_bytes(), b"data"].concat()
}

/// The opcodes of a vector in that storage.
fn vector(offset: u8, len: u8) -> Vec<u8> {
    let storage = b"ctorch._utils\n_rebuild_tensor\n((U\x07storagectorch\nByteStorage\nU\x01kU\x03cpuK\x04NtQ";
    [&storage[..], &[b'K', offset, b'K', len], b"\x85K\x01\x85tR"].concat()
}

#[test]
fn a_view_must_lie_in_its_storage() {
    assert_same(&open(&legacy(&vector(1, 3))).unwrap().read(0).unwrap(), &Array::from_slice(b"ata", &[3]).unwrap());
    refused(open(&legacy(&vector(2, 3))), ErrorKind::Corrupt, "outside its storage");
}

#[test]
fn deep_and_shared_nodes_take_bounded_work() {
    // Each tuple holds the one before twice, so 2^200 ways lead to the tensor.
    let shared = open(&legacy(&[vector(0, 4), b"2\x86".repeat(200)].concat())).unwrap();
    assert!(shared.tensors().len() <= 2);
    refused(shared.state(), ErrorKind::Limit, "nested deeper");

    let shallow = open(&legacy(&[vector(0, 4), b"2\x86".repeat(60)].concat())).unwrap();
    refused(shallow.state(), ErrorKind::Limit, "out of proportion");

    refused(open(&legacy(&[vector(0, 4), b"\x85".repeat(100_000)].concat())), ErrorKind::Limit, "name");
}

#[test]
fn a_foreign_listing_counts_against_max_bytes() {
    let strict = ReadOptions::new(&Context::new().with("max_bytes", "100000").unwrap());
    let scalar = Array::from_slice(&[1u8], &[1]).unwrap();
    let many = |format| written(format, |writer| (0..2000).try_for_each(|at| writer.write(&at.to_string(), &scalar)));
    let pytorch = legacy(&[b"(".to_vec(), vector(0, 4), b"2".repeat(2000), b"l".to_vec()].concat());
    for file in [many("safetensors"), many("npz"), pytorch] {
        assert!(open(&file).unwrap().tensors().len() >= 2000);
        refused(Reader::with_options(memory(&file), &strict), ErrorKind::Limit, "max_bytes");
    }
}

#[test]
fn any_file_is_taken_only_on_request_and_never_a_damaged_one() {
    let text = b"{\"hidden_size\": 384}";
    assert_eq!(open(text).unwrap_err().kind(), ErrorKind::Unsupported);
    let archive = compress(&open_with(trickle(text), "any_file").unwrap()).unwrap();
    assert!(*decompress(&open(&archive).unwrap()).unwrap().output.unwrap() == *text);
    for file in [CHECKPOINTS[0], CHECKPOINTS[1], GGUF] {
        refused(open_with(memory(&file[..file.len() / 2]), "any_file"), ErrorKind::Corrupt, "cut short");
    }
}
