//! Small files that claim, or inflate to, far more than the command is allowed to take.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use flate2::{Compress, Compression, FlushCompress};
use ndpress::{Array, CodecKind, Context, DType, Descriptor, Memory, Output, WriteOptions, Writer};

use crate::Sandbox;

const MIB: usize = 1 << 20;
/// What the bombs inflate to: twice the cap.
const BLAST: usize = 256 * MIB;

/// Runs a shell line with 128 MiB of memory and 20 seconds of processor time. Nothing may be left behind.
#[track_caller]
fn capped(sandbox: &Sandbox, line: &str, status: i32, words: &str) {
    let (before, line) = (sandbox.listing(), line.replace("ndpress", "\"$0\" --threads 2"));
    let ran = Command::new("sh")
        .args(["-c", &format!("ulimit -d 131072 && ulimit -t 20 && {line}"), env!("CARGO_BIN_EXE_ndpress")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    assert!(ran.status.code() == Some(status) && said.contains(words), "{line}: {:?}: {said}", ran.status);
    assert_eq!(sandbox.listing(), before, "{line}");
}

/// Deflates `head` and then [`BLAST`] zeros. Returns their checksum too.
fn deflated(head: &[u8]) -> (Vec<u8>, u32) {
    let block = |bytes: &[u8], flush| {
        let mut block = Vec::with_capacity(MIB);
        Compress::new(Compression::default(), false).compress_vec(bytes, &mut block, flush).unwrap();
        block
    };
    let (zeros, mut crc) = (vec![0; MIB], crc32fast::Hasher::new());
    crc.update(head);
    (0..BLAST / MIB).for_each(|_| crc.update(&zeros));
    let middle = block(&zeros, FlushCompress::Full).repeat(BLAST / MIB);
    ([block(head, FlushCompress::Full), middle, block(&[], FlushCompress::Finish)].concat(), crc.finalize())
}

/// A zip file in which all the `names` stand for the same deflated bytes, said to inflate to `size`.
fn zip(names: &[&str], (stored, crc): &(Vec<u8>, u32), size: usize) -> Vec<u8> {
    let words = |words: &[usize]| words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect::<Vec<_>>();
    let fields = |name: &str| {
        [&[20, 0, 0, 0, 8, 0, 0, 0, 33, 0][..], &words(&[*crc as usize, stored.len(), size, name.len()])].concat()
    };
    let entry = [b"PK\x03\x04", &fields(names[0])[..], names[0].as_bytes(), stored].concat();
    let listed = |name: &&str| [b"PK\x01\x02\x14\0", &fields(name)[..], &[0; 14], name.as_bytes()].concat();
    let directory: Vec<u8> = names.iter().flat_map(listed).collect();
    let end = words(&[0, names.len() * 0x1_0001, directory.len(), entry.len()]);
    [&entry, &directory, &b"PK\x05\x06"[..], &end, &[0; 2]].concat()
}

fn npy_header(count: usize) -> Vec<u8> {
    let text = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({count},), }}\n");
    [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

/// Writes `payload`, as the codec's for `count` bytes, to a file named after each format that holds payloads.
fn in_each_format(sandbox: &Sandbox, codec: &str, count: usize, payload: &[u8]) -> [&'static str; 3] {
    let context = Context::new().with("max_bytes", &count.to_string()).unwrap();
    let descriptor = Descriptor::new(codec, CodecKind::Lossless, DType::UInt8, count, payload.len()).unwrap();
    let array: Array = context.compressed_buffer(&descriptor, Memory::copy_of(payload).unwrap()).unwrap().to_array();
    ["ndp", "nd4j", "binaryserde"].map(|format| {
        let options = WriteOptions::default().with("format", format).unwrap();
        let mut writer = Writer::with_options(Output::path(sandbox.path(format)), &options).unwrap();
        writer.write("x", &array).unwrap();
        writer.finish().unwrap();
        format
    })
}

#[track_caller]
fn payload_is_refused(codec: &str, count: usize, payload: &[u8], options: &str, words: &str) {
    let sandbox = Sandbox::new();
    for format in in_each_format(&sandbox, codec, count, payload) {
        for task in ["verify", "convert -o out.npy"] {
            capped(&sandbox, &format!("ndpress {task} {format} --from {format} {options}"), 1, words);
            capped(&sandbox, &format!("cat {format} | ndpress {task} - --from {format} {options}"), 1, words);
        }
    }
}

#[test]
fn a_tiny_file_that_claims_a_terabyte_is_refused() {
    let (sandbox, count) = (Sandbox::new(), 1 << 40);
    let json = format!(r#"{{"x":{{"dtype":"U8","shape":[{count}],"data_offsets":[0,{count}]}}}}"#);
    let header = npy_header(count);
    let entry = [&[1, header.len() as u8, 0, !(header.len() as u8), 0xFF][..], &header].concat();
    let npz = zip(&["x.npy"], &(entry, crc32fast::hash(&header)), header.len());
    for file in [[&json.len().to_le_bytes(), json.as_bytes()].concat(), header, npz] {
        fs::write(sandbox.path("tiny"), file).unwrap();
        for task in ["info", "verify", "compress -o out", "convert -o out.npy"] {
            capped(&sandbox, &format!("ndpress {task} tiny"), 1, "cut short");
            capped(&sandbox, &format!("cat tiny | ndpress {task} -"), 1, "cut short");
        }
    }
    payload_is_refused("EXACT", count, &[1, 1, 1, 0, 0, 0, 0, 0], "", "needs 1099511627776 bytes");
}

#[test]
fn a_gzip_bomb_inflates_no_further_than_its_array_and_max_bytes() {
    let gzip = |count: usize| {
        let record = [b"\0\x10MIXED_DATA_TYPES", &count.to_be_bytes()[..], b"\0\x05UBYTE"].concat();
        let ((stored, crc), len) = (deflated(&record), (record.len() + BLAST) as u32);
        [b"\x1f\x8b\x08\0\0\0\0\0\0\0", &stored[..], &crc.to_le_bytes(), &len.to_le_bytes()].concat()
    };
    payload_is_refused("GZIP", 100, &gzip(100), "", "goes on after 100 elements");
    payload_is_refused("GZIP", BLAST, &gzip(BLAST), "--max-bytes 10000000", "max_bytes is 10000000");
    // This also shows that the cap holds.
    payload_is_refused("GZIP", BLAST, &gzip(BLAST), "", "out of memory");
}

#[test]
fn a_zstd_bomb_inflates_no_further_than_its_plane() {
    // RFC 8878: a frame with a window of 128 KiB, and blocks that each repeat one byte that often.
    let blocks = [2, 0, 0x10, 0].repeat(BLAST / (128 << 10) - 1);
    let frame = [b"\x28\xb5\x2f\xfd\0\x38", &blocks[..], &[3, 0, 0x10, 0]].concat();
    let varint = |value: usize| [value as u8 | 0x80, (value >> 7) as u8 | 0x80, (value >> 14) as u8];
    // docs/format-payloads.md: a chunk without stages, whose one plane is that frame.
    let body = [&[0, 3][..], &varint(frame.len()), &frame].concat();
    let chunk = [&[1][..], &varint(MIB), &varint(body.len()), &body].concat();
    let payload = [&chunk[..], &crc32fast::hash(&chunk).to_le_bytes()].concat();
    payload_is_refused("EXACT", MIB, &payload, "", "a zstd plane is unsound: Destination buffer is too small");
}

#[test]
fn a_zip_bomb_is_refused_or_passes_through_in_little_memory() {
    let sandbox = Sandbox::new();
    let (small, large) = (npy_header(100), npy_header(BLAST));
    let (lying, honest) = (deflated(&small), deflated(&large));
    for (file, status, words) in [
        (zip(&["x.npy"], &lying, small.len() + 100), 1, "its checksum is wrong"),
        (zip(&["x.npy"], &honest, 4_000_000_000), 1, "claims 4000000000 bytes"),
        (zip(&["x.npy", "y.npy"], &honest, large.len() + BLAST), 1, "overlap"),
        (zip(&["x.npy"], &honest, large.len() + BLAST), 0, "bomb"),
    ] {
        fs::write(sandbox.path("bomb"), file).unwrap();
        capped(&sandbox, "ndpress verify bomb", status, words);
        capped(&sandbox, "ndpress compress bomb -c >/dev/null", status, words);
    }
    capped(&sandbox, "ndpress convert bomb -o out.fb --max-bytes 10000000", 1, "max_bytes is 10000000");
}
