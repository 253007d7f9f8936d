//! Archives that are stored against a base.

use ndpress::format::{self, Choice, Task};
use ndpress::limits::MAX_CHAIN_DEPTH;
use ndpress::{Array, Context, DType, ErrorKind, Order, Output, Reader, Remedy, WriteOptions, Writer};

use crate::family::*;
use crate::{assert_same, codec, compress, decompress, memory, open, records, refused, trickle};

fn dependency_of(reader: &Reader, name: &str) -> Option<(String, u64, u64)> {
    let dependency = reader.tensors()[reader.find(name).unwrap()].dependency.clone()?;
    Some((dependency.tensor, dependency.same_len, dependency.difference_len))
}

fn rebased(archive: &[u8], bases: &[&[u8]], onto: &[&[u8]]) -> Vec<u8> {
    let mut task = Task::new(Context::global());
    bases.iter().for_each(|base| task.add_base(&open(base).unwrap()).unwrap());
    onto.iter().for_each(|base| task.add_onto(&open(base).unwrap()).unwrap());
    task.rebase(memory(archive), Output::memory()).unwrap().output.unwrap().to_vec()
}

fn slices(archives: &[Vec<u8>]) -> Vec<&[u8]> {
    archives.iter().map(Vec::as_slice).collect()
}

#[test]
fn a_base_counts_by_its_tensors_whatever_holds_them() {
    let (old, fresh) = (model(6000, 1), weights(&[500], 9));
    let mut new = trained(&old, 2);
    new.push(("head".to_owned(), fresh));
    let original = stored_as(&old, "safetensors");
    let tiled = stored_after(&old, &WriteOptions::default(), |writer| writer.set_tile(Some(&[700, 33])).unwrap());
    let in_order_f: Model =
        old.iter().map(|(name, array)| (name.clone(), array.duplicate(Order::F).unwrap())).collect();
    let archived = compress(&open(&original).unwrap()).unwrap();
    let bases = [original, archived, tiled, stored_as(&in_order_f, "npz"), stored_as(&in_order_f, "ndp")];

    let delta = stored(&new, &against(&[&bases[0]]));
    // Half of the model is unchanged, and the other half has changed in some 8 bits of 32.
    assert!(delta.len() < stored_as(&new, "ndp").len() / 4, "{}", delta.len());
    for base in &bases {
        assert!(stored(&new, &against(&[base])) == delta);
        let reader = open_on(&delta, &[base]);
        assert_holds(&reader, &new);
        let corner = new[0].1.slice(0, 2000, 1500, 1).unwrap().slice(1, 7, 50, 1).unwrap();
        assert_same(&reader.read_box("trained", &[2000, 7], &[1500, 50]).unwrap(), &corner);
    }
    let listed = open(&delta).unwrap();
    assert_eq!(dependency_of(&listed, "trained"), Some(("trained".to_owned(), 0, 2_400_000)));
    assert_eq!(dependency_of(&listed, "frozen"), Some(("frozen".to_owned(), 2_400_000, 0)));
    assert_eq!([dependency_of(&listed, "tiny"), dependency_of(&listed, "head")], [None, None]);
    let [needed] = &listed.bases()[..] else { panic!() };
    assert_eq!((needed.same_len, needed.difference_len), (2_400_000, 2_400_000));
}

#[test]
fn tiles_pieces_threads_and_pipes_work_against_a_base() {
    let old = model(3000, 1);
    let (new, base) = (trained(&old, 2), stored_as(&old, "ndp"));
    let write = |threads: &str, piece_len: usize| {
        let options = WriteOptions::new(&Context::new().with("threads", threads).unwrap());
        let options = options.with_base(&open(&base).unwrap()).unwrap();
        let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
        writer.set_tile(Some(&[50, 64])).unwrap();
        for (name, array) in &new {
            writer.begin(name, DType::Float32, array.shape(), Order::C).unwrap();
            let bytes = array.with_bytes(Order::C, <[u8]>::to_vec).unwrap();
            bytes.chunks(piece_len).for_each(|piece| writer.write_piece(piece).unwrap());
            writer.end().unwrap();
        }
        writer.finish().unwrap().unwrap().to_vec()
    };
    let delta = write("1", 4000);
    assert!(delta == write("4", 1 << 30) && delta.len() < base.len() / 3);

    let options = reading_with(&[&base]).with("one_pass", "true").unwrap();
    let mut piped = Reader::with_options(trickle(&delta), &options).unwrap();
    for (_, array) in &new {
        let index = piped.next_tensor().unwrap().unwrap();
        assert_same(&piped.read(index).unwrap(), array);
        assert_same(&piped.read_compressed(index).unwrap(), array);
    }
}

#[test]
fn names_may_have_a_prefix_on_either_side_and_floats_another_type() {
    let (weight, norm) = (weights(&[40, 50], 1), weights(&[900], 2));
    let named =
        |names: [&str; 2], arrays: [Array; 2]| names.map(str::to_owned).into_iter().zip(arrays).collect::<Model>();
    let old = named(["bert.layer.0.weight", "norm.gamma"], [weight.clone(), norm.clone()]);
    let new =
        named(["layer.0.weight", "module.norm.weight"], [weight.to_dtype(DType::BFloat16).unwrap(), stepped(&norm, 3)]);
    let base = stored_as(&old, "safetensors");
    let reader = open_on(&stored(&new, &against(&[&base])), &[&base]);
    assert_holds(&reader, &new);
    assert_eq!(dependency_of(&reader, "layer.0.weight"), Some(("bert.layer.0.weight".to_owned(), 4000, 0)));
    assert_eq!(dependency_of(&reader, "module.norm.weight"), Some(("norm.gamma".to_owned(), 0, 3600)));
}

#[test]
fn a_base_that_is_of_no_use_is_not_needed_and_costs_next_to_nothing() {
    let (new, stranger) = (model(3000, 1), stored_as(&model(3000, 2), "ndp"));
    let archive = stored(&new, &against(&[&stranger]));
    assert!(archive.len() < stored_as(&new, "ndp").len() * 1001 / 1000);
    assert!(open(&archive).unwrap().bases().is_empty());
    assert_holds(&open(&archive).unwrap(), &new);
}

#[test]
fn a_missing_or_wrong_base_is_refused() {
    let old = model(10, 1);
    let (base, near) = (stored_as(&old, "ndp"), stored_as(&trained(&old, 5), "safetensors"));
    let delta = stored(&trained(&old, 2), &against(&[&base]));
    for (bases, kind) in [(vec![], ErrorKind::NotFound), (vec![&near[..]], ErrorKind::InvalidArgument)] {
        let reader = open_on(&delta, &bases);
        assert_eq!(reader.read("tiny").unwrap().len(), 3);
        for error in [reader.read("trained").unwrap_err(), format::verify(&reader).unwrap_err()] {
            assert_eq!((error.kind(), error.remedy()), (kind, Some(Remedy::GiveBase)), "{error}");
        }
    }
    // Neither the archive itself nor a wrong base hides the right one.
    assert_holds(&open_on(&delta, &[&delta, &near, &base]), &trained(&old, 2));
    refused(open_on(&delta, &[&delta]).read("trained"), ErrorKind::InvalidArgument, "needs the base");
    refused(Writer::with_options(Output::memory(), &against(&[&delta])), ErrorKind::NotFound, "needs the base");
}

#[test]
fn archives_that_are_each_others_base_are_refused() {
    let first = model(10, 1);
    let second = trained(&first, 2);
    let one = stored(&first, &against(&[&stored_as(&second, "ndp")]));
    let other = stored(&second, &against(&[&stored_as(&first, "ndp")]));
    for name in ["trained", "frozen"] {
        assert_eq!(open_on(&one, &[&one, &other]).read(name).unwrap_err().remedy(), Some(Remedy::GiveBase));
    }
}

#[test]
fn any_changed_byte_gives_an_error_or_the_right_result() {
    let old = model(1, 1);
    let new = stored_as(&trained(&old, 2), "safetensors");
    let original = stored_as(&old, "safetensors");
    let writer = Writer::with_options(Output::memory(), &against(&[&original])).unwrap();
    let delta = format::compress(&open(&new).unwrap(), writer, |_| Choice::Keep).unwrap().output.unwrap().to_vec();
    assert_eq!(open(&delta).unwrap().bases().len(), 1);
    let restore = |delta: &[u8], base: &[u8]| {
        let options = ndpress::ReadOptions::default().with_base(&open(base)?)?;
        Ok::<_, ndpress::Error>(decompress(&Reader::with_options(memory(delta), &options)?)?.output.unwrap().to_vec())
    };
    let changed = |bytes: &[u8], at: usize| [&bytes[..at], &[bytes[at] ^ (1 << (at % 8))], &bytes[at + 1..]].concat();
    assert!(restore(&delta, &original).unwrap() == new);
    for at in 0..delta.len() {
        assert!(restore(&changed(&delta, at), &original).is_err(), "byte {at}");
    }
    for base in [compress(&open(&original).unwrap()).unwrap(), original] {
        let outcomes: Vec<_> = (0..base.len()).map(|at| restore(&delta, &changed(&base, at)).ok()).collect();
        assert!(outcomes.iter().flatten().all(|restored| *restored == new));
        assert!(outcomes.iter().filter(|outcome| outcome.is_none()).count() > 600);
    }
}

#[test]
fn a_series_goes_on_for_ever_with_a_whole_tensor_now_and_then() {
    let mut models = vec![model(10, 1)];
    let mut archives = vec![stored_as(&models[0], "ndp")];
    for step in 1..=2 * MAX_CHAIN_DEPTH + 3 {
        models.push(trained(&models[step - 1], step as u64));
        let last = open_on(&archives[step - 1], &slices(&archives[..step - 1]));
        archives.push(stored(&models[step], &WriteOptions::default().with_base(&last).unwrap()));
    }
    let alone: Vec<_> = (0..archives.len()).filter(|&step| open(&archives[step]).unwrap().bases().is_empty()).collect();
    assert_eq!(alone, [0, MAX_CHAIN_DEPTH + 1, 2 * MAX_CHAIN_DEPTH + 2]);
    let mut shuffled = slices(&archives);
    shuffled.sort_by_key(|archive| crc32fast::hash(archive));
    for (archive, model) in archives.iter().zip(&models) {
        assert_holds(&open_on(archive, &shuffled), model);
    }
    // A writer that is given a whole chain, in any order, goes on from its end.
    let chain = [&archives[1][..], &archives[2], &archives[0]];
    assert!(stored(&models[3], &against(&chain)) == archives[3]);
    let broken = open_on(&archives[3], &[&archives[2], &archives[0]]);
    assert_eq!(broken.read("trained").unwrap_err().remedy(), Some(Remedy::GiveBase));
}

#[test]
fn lossy_errors_do_not_add_up_along_a_chain() {
    let bounded = Context::global().codec("BOUNDED").unwrap().with("abs_error", "2e-6").unwrap();
    let rounded = codec("BITROUND").with("keep_bits", "12").unwrap();
    let bounds: [fn(f32) -> f64; 2] = [|_| 2e-6, |value| f64::from(value.abs()) / 8192.0];
    for (coder, bound) in [bounded, rounded].iter().zip(bounds) {
        let (mut truth, mut archives) = (model(40, 1), Vec::new());
        for step in 0..10 {
            // The same step each time, so that errors would all point one way.
            truth = trained(&truth, 7);
            let bases = slices(&archives);
            let archive = stored_after(&truth, &against(&bases), |writer| writer.set_codec(Some(coder)).unwrap());
            let reader = open_on(&archive, &bases);
            for (name, array) in &truth {
                let pairs =
                    array.to_vec::<f32>().unwrap().into_iter().zip(reader.read(name).unwrap().to_vec::<f32>().unwrap());
                assert!(pairs.into_iter().all(|(real, read)| (f64::from(real) - f64::from(read)).abs() <= bound(real)));
            }
            assert!(step == 0 || archive.len() < bases[0].len() / 3, "{} {step}: {}", coder.name(), archive.len());

            let alone = open(&rebased(&archive, &bases, &[])).unwrap();
            assert_holds(&alone, &truth.iter().map(|(name, _)| (name.clone(), reader.read(name).unwrap())).collect());
            assert!(alone.tensors().iter().all(|tensor| tensor.is_lossy()));
            archives.push(archive);
        }
    }
}

#[test]
fn rebasing_keeps_what_is_restored_and_what_depends_on_it() {
    let models: Vec<Model> =
        std::iter::successors(Some(model(3000, 1)), |last| Some(trained(last, 2))).take(4).collect();
    let files: Vec<_> = models.iter().map(|model| stored_as(model, "safetensors")).collect();
    let mut archives = Vec::new();
    for file in &files {
        let writer = Writer::with_options(Output::memory(), &against(&slices(&archives))).unwrap();
        archives
            .push(format::compress(&open(file).unwrap(), writer, |_| Choice::Keep).unwrap().output.unwrap().to_vec());
    }
    let restored =
        |archive: &[u8], bases: &[&[u8]]| decompress(&open_on(archive, bases)).unwrap().output.unwrap().to_vec();
    let chain = slices(&archives[..2]);

    let alone = rebased(&archives[2], &chain, &[]);
    assert!(restored(&alone, &[]) == files[2] && restored(&archives[3], &[&alone]) == files[3]);
    assert_eq!(alone.len(), compress(&open(&files[2]).unwrap()).unwrap().len());
    for moved in [rebased(&archives[2], &chain, &[&files[0]]), rebased(&alone, &[], &[&archives[0]])] {
        assert!(moved.len() < alone.len() / 3 && restored(&moved, &[&files[0]]) == files[2]);
        assert!(restored(&archives[3], &[&moved, &archives[0]]) == files[3]);
    }
    // The new base is read with the old ones.
    assert!(restored(&rebased(&archives[3], &slices(&archives), &[&archives[1]]), &chain) == files[3]);
}

#[test]
fn salvage_loses_only_what_is_damaged() {
    let old = model(100, 1);
    let (new, base) = (trained(&old, 2), stored_as(&old, "ndp"));
    let mut delta = stored(&new, &against(&[&base]));
    let (start, ..) = records(&delta).into_iter().find(|&(_, kind, _)| kind == 5).unwrap();
    delta[start + 30] ^= 1;
    for len in [delta.len(), delta.len() - 1] {
        let options = reading_with(&[&base]).with("salvage", "true").unwrap();
        let reader = Reader::with_options(memory(&delta[..len]), &options).unwrap();
        assert_eq!(reader.damage()[0].tensor.as_deref(), Some("trained"));
        assert_holds(&reader, &new[1..].to_vec());
    }
}

#[test]
fn only_an_archive_that_may_be_new_takes_a_base() {
    let base = stored_as(&model(10, 1), "ndp");
    let as_npz = against(&[&base]).with("format", "npz").unwrap();
    refused(Writer::with_options(Output::memory(), &as_npz), ErrorKind::Unsupported, "only an archive");
    let compatible = WriteOptions::new(&Context::new().with("compatible", "0.1").unwrap());
    let compatible = compatible.with_base(&open(&base).unwrap()).unwrap();
    refused(Writer::with_options(Output::memory(), &compatible), ErrorKind::Unsupported, "compatible is 0.1");
}

#[test]
fn a_writer_neither_replaces_its_base_nor_outlasts_a_change_to_it() {
    let (folder, old) = (tempfile::tempdir().unwrap(), model(10, 1));
    let path = folder.path().join("base.safetensors");
    std::fs::write(&path, stored_as(&old, "safetensors")).unwrap();
    let options = WriteOptions::default().with("base", path.to_str().unwrap()).unwrap().with("format", "ndp").unwrap();
    refused(Writer::with_options(Output::path(&path), &options), ErrorKind::InvalidArgument, "would replace a base");

    let mut writer = Writer::with_options(Output::path(folder.path().join("new.ndp")), &options).unwrap();
    writer.write("frozen", &old[1].1).unwrap();
    std::fs::write(&path, stored_as(&model(11, 2), "safetensors")).unwrap();
    refused(writer.finish(), ErrorKind::Io, "changed");
    assert!(!folder.path().join("new.ndp").exists());
}

#[test]
fn what_is_appended_may_have_a_base() {
    let (folder, old) = (tempfile::tempdir().unwrap(), model(10, 1));
    let (path, new, base) = (folder.path().join("log.ndp"), trained(&old, 2), stored_as(&old, "ndp"));
    for (index, (name, array)) in new.iter().enumerate().rev() {
        let options = if index == 2 { against(&[]) } else { against(&[&base]) };
        let mut writer = Writer::with_options(Output::path(&path), &options.with("append", "true").unwrap()).unwrap();
        writer.write(name, array).unwrap();
        writer.finish().unwrap();
    }
    let archive = std::fs::read(&path).unwrap();
    assert_holds(&open_on(&archive, &[&base]), &new);
    let piped = Reader::with_options(trickle(&archive), &reading_with(&[&base]).with("one_pass", "true").unwrap());
    assert_eq!(format::verify(&piped.unwrap()).unwrap().bases.len(), 1);
}
