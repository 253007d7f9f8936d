//! Archives that only a later release or an attacker writes. Their checksums are right.

use ndpress::{Context, DType, ErrorKind, Input, Output, ReadOptions, Reader, WriteOptions, Writer, format};

use crate::{assert_same, codec, compress, memory, names, open, open_with, records, refused, trickle, wave, written};

/// Rewrites each record's body, and each page of the index once it is decoded.
fn rewritten(archive: &[u8], edit: impl Fn(u8, &mut Vec<u8>) -> u8) -> Vec<u8> {
    let (exact, mut out) = (codec("EXACT"), archive[..16].to_vec());
    for (start, kind, len) in records(archive) {
        let mut body = archive[start..start + len].to_vec();
        let kind = if kind == 9 {
            let mut page = vec![0; u32::from_le_bytes(body[..4].try_into().unwrap()) as usize];
            exact.decode(DType::UInt8, &[page.len()], &body[4..], &mut page).unwrap();
            edit(kind, &mut page);
            body = [&body[..4], &exact.encode_new(DType::UInt8, &[page.len()], &page).unwrap()].concat();
            kind
        } else {
            edit(kind, &mut body)
        };
        let front = [&[0xD9, kind][..], &body.len().to_le_bytes()[..6], &crc32fast::hash(&body).to_le_bytes()].concat();
        let crc = crc32fast::hash(&[&(out.len() as u64).to_le_bytes()[..], &front].concat());
        out.extend([&front[..], &crc.to_le_bytes(), &body].concat());
    }
    out
}

/// Replaces bytes by as many others, wherever they stand in a table.
pub fn replaced(archive: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let edited = rewritten(archive, |kind, body| {
        if let Some(at) = body.windows(from.len()).position(|window| window == from).filter(|_| kind != 5) {
            body[at..][..to.len()].copy_from_slice(to);
        }
        kind
    });
    assert!(edited != archive);
    edited
}

#[test]
fn a_later_version_or_flag_asks_for_a_newer_ndpress() {
    for at in [8, 10] {
        let mut archive = written("ndp", |_| Ok(()));
        archive[at] = 2;
        let crc = crc32fast::hash(&archive[..12]);
        archive[12..16].copy_from_slice(&crc.to_le_bytes());
        refused(open(&archive), ErrorKind::Unsupported, "newer ndpress");
        refused(open_with(memory(&archive), "salvage"), ErrorKind::Unsupported, "newer ndpress");
    }
}

#[test]
fn only_optional_records_are_skipped() {
    let archive = written("ndp", |writer| writer.write("a", &wave(&[3])).and_then(|()| writer.flush()));
    let with_kind = |new: u8| open(&rewritten(&archive, |kind, _| if kind == 8 { new } else { kind })).unwrap();
    assert_eq!(format::verify(&with_kind(0x85)).unwrap().tensors.len(), 1);
    refused(format::verify(&with_kind(0x25)), ErrorKind::Unsupported, "newer ndpress");
}

#[test]
fn an_unknown_codec_or_type_fails_its_tensor_alone() {
    let archive = written("ndp", |writer| {
        writer.write("typed", &wave(&[600_000]).to_dtype(DType::Complex128)?.slice(0, 0, 100_000, 1)?)?;
        writer.set_codec(Some(&codec("BFLOAT16")))?;
        writer.write("coded", &wave(&[4]))?;
        writer.set_codec(None)?;
        writer.write("plain", &wave(&[5]))
    });
    // complex128 is type 67, and the last byte of its table's first word.
    let later = replaced(&replaced(&archive, b"BFLOAT16", b"DELTA_V2"), &[0, 0, 0, 67], &[0, 0, 0, 99]);
    let reader = open(&later).unwrap();
    refused(reader.read("coded"), ErrorKind::NotFound, "\"DELTA_V2\"; it needs a newer ndpress");
    refused(reader.read("typed"), ErrorKind::Unsupported, "element type 99");
    assert_same(&reader.read("plain").unwrap(), &wave(&[5]));

    let mut passing = open_with(trickle(&later), "one_pass").unwrap();
    let readable: Vec<_> =
        std::iter::from_fn(|| passing.next_tensor().unwrap().map(|index| passing.read(index).is_ok())).collect();
    assert_eq!(readable, [false, false, true]);
}

#[test]
fn a_tiny_archive_that_claims_a_terabyte_is_refused() {
    let archive = written("ndp", |writer| writer.write("x", &wave(&[0x1234])));
    let reader = open(&replaced(&archive, &0x1234u64.to_le_bytes(), &(1u64 << 38).to_le_bytes())).unwrap();
    refused(reader.read("x"), ErrorKind::Limit, "1099511627776 bytes");
    refused(format::verify(&reader), ErrorKind::Limit, "max_bytes");
}

#[test]
fn an_index_that_disagrees_with_the_records_is_caught() {
    let archive = written("ndp", |writer| writer.write("honest", &wave(&[3])));
    let forged = rewritten(&archive, |kind, body| {
        body.iter_mut().filter(|byte| kind == 9 && **byte == b'h').for_each(|byte| *byte = b'H');
        kind
    });
    refused(format::verify(&open(&forged).unwrap()), ErrorKind::Corrupt, "does not match the records");
}

#[test]
fn no_member_leads_outside_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("in")).unwrap();
    std::fs::write(folder.path().join("in/12345678"), "text").unwrap();
    let archive = compress(&Reader::open(folder.path().join("in")).unwrap()).unwrap();
    for path in [b"../escap", b"/tmp/esc", b"a/../../", b"a//b/./c", b"nul\0name"] {
        let crafted = replaced(&archive, b"12345678", path);
        refused(open(&crafted), ErrorKind::Corrupt, "not a plain relative path");
        let passing = open_with(trickle(&crafted), "one_pass").unwrap();
        let restored = format::decompress(&passing, Output::path(folder.path().join("out")), &WriteOptions::default());
        refused(restored, ErrorKind::Corrupt, "not a plain relative path");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_codecs_name_cannot_reach_the_terminal() {
    let archive = written("ndp", |writer| {
        writer.set_codec(Some(&codec("GZIP")))?;
        writer.write("x", &wave(&[3]))
    });
    refused(open(&replaced(&archive, b"GZIP", b"\x1b[2J")), ErrorKind::Corrupt, r#""\u{1b}[2J" is not a codec's name"#);
}

#[test]
fn a_zip_entry_is_restored_only_with_its_recorded_size() {
    // Only a zip file with deflated entries is stored entry by entry.
    let options = WriteOptions::default().with("format", "npz").unwrap().with("deflate", "true").unwrap();
    let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
    writer.write("x", &wave(&[1000])).unwrap();
    let zipped = writer.finish().unwrap().unwrap();
    let archive = compress(&open(&zipped).unwrap()).unwrap();
    // The header takes 128 bytes.
    for size in [4127u64, 4129] {
        let crafted = open(&replaced(&archive, &4128u64.to_le_bytes(), &size.to_le_bytes())).unwrap();
        refused(crate::decompress(&crafted), ErrorKind::Corrupt, "does not have the size");
    }
}

/// Flips the bytes of a user's elements, under the name of a built-in codec.
struct Not;

impl ndpress::Codec for Not {
    fn name(&self) -> &str {
        "NOOP"
    }

    fn kind(&self) -> ndpress::CodecKind {
        ndpress::CodecKind::Lossless
    }

    fn bound(&self, job: &ndpress::Job<'_>) -> ndpress::Result<usize> {
        Ok(job.byte_len())
    }

    fn encode(&self, job: &ndpress::Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        self.decode(job, src, dst).map(|()| src.len())
    }

    fn decode(&self, _: &ndpress::Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<()> {
        dst.iter_mut().zip(src).for_each(|(to, from)| *to = !from);
        Ok(())
    }
}

#[test]
fn a_file_records_whose_codec_it_means() {
    let context = Context::new();
    context.register(Not).unwrap();
    let archive = written("ndp", |writer| {
        [("ours", codec("NOOP")), ("theirs", context.codec("NOOP")?)]
            .into_iter()
            .try_for_each(|(name, coder)| writer.set_codec(Some(&coder)).and_then(|()| writer.write(name, &wave(&[9]))))
    });
    let input = Input::memory(ndpress::Memory::from_vec(archive.clone()));
    let reader = Reader::with_options(input, &ReadOptions::new(&context)).unwrap();
    names(&reader).iter().for_each(|name| assert_same(&reader.read(name).unwrap(), &wave(&[9])));
    refused(open(&archive).unwrap().read("theirs"), ErrorKind::NotFound, "register it first");
}

/// Loses something each time it encodes, whichever kind it claims to be.
struct Fading(ndpress::CodecKind);

impl ndpress::Codec for Fading {
    fn name(&self) -> &str {
        "FADING"
    }

    fn kind(&self) -> ndpress::CodecKind {
        self.0
    }

    fn bound(&self, job: &ndpress::Job<'_>) -> ndpress::Result<usize> {
        Ok(job.byte_len())
    }

    fn encode(&self, _: &ndpress::Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        dst.iter_mut().zip(src).for_each(|(to, from)| *to = from / 2);
        Ok(src.len())
    }

    fn decode(&self, _: &ndpress::Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<()> {
        dst.copy_from_slice(src);
        Ok(())
    }
}

#[test]
fn a_lossy_codec_that_the_file_calls_lossless_does_not_encode_again() {
    let [claiming, knowing] = [ndpress::CodecKind::Lossless, ndpress::CodecKind::Lossy].map(|kind| {
        let context = Context::new();
        context.register(Fading(kind)).unwrap();
        context
    });
    let archive = written("ndp", |writer| {
        writer.set_codec(Some(&claiming.codec("FADING")?))?;
        writer.set_tile(Some(&[4, 8]))?;
        writer.write("x", &wave(&[7, 12]))
    });
    let reader = Reader::with_options(memory(&archive), &ReadOptions::new(&knowing)).unwrap();
    assert_same(&reader.read_compressed("x").unwrap(), &reader.read("x").unwrap());
}

#[test]
fn a_listing_calls_a_codec_lossy_whatever_the_file_says() {
    let archive = written("ndp", |writer| {
        writer.set_codec(Some(&codec("GZIP")))?;
        writer.write("x", &wave(&[3]))
    });
    let forged = replaced(&archive, b"GZIP", b"INT8");
    let mut passing = open_with(trickle(&forged), "one_pass").unwrap();
    passing.next_tensor().unwrap();
    assert!(open(&forged).unwrap().tensors()[0].is_lossy() && passing.tensors()[0].is_lossy());
    assert!(!open(&archive).unwrap().tensors()[0].is_lossy());
}

#[test]
fn a_tensor_that_is_only_listed_has_a_stride_for_each_dimension() {
    let sample = include_bytes!("data/unknown-feature-short-strides.ndp");
    // Its feature has a meaning by now. The number stands before the tensor's name, `x`.
    refused(open(sample), ErrorKind::Corrupt, "its strides do not match its shape");
    let archive = &replaced(sample, b"\x01\0\0\0\0\0\0\0\x01\0\0\0x", b"\x40\0\0\0\0\0\0\0\x01\0\0\0x");
    let mut passing = open_with(trickle(archive), "one_pass").unwrap();
    passing.next_tensor().unwrap();
    for reader in [open(archive).unwrap(), open_with(memory(archive), "salvage").unwrap(), passing] {
        assert_eq!((&reader.tensors()[0].shape[..], &reader.tensors()[0].strides[..]), (&[2, 3][..], &[3, 1][..]));
    }
}

#[test]
fn strings_are_not_listed_with_more_elements_than_their_bytes_hold() {
    let text = ndpress::Array::from_strings(&vec![""; 0x123], &[0x123]).unwrap();
    let archive = written("ndp", |writer| writer.write("x", &text));
    let forged = replaced(&archive, &0x123u64.to_le_bytes(), &(1u64 << 40).to_le_bytes());
    refused(open(&forged), ErrorKind::Corrupt, "its length does not match its shape");
}
