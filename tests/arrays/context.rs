use std::sync::Arc;

use ndpress::{Array, Context, DType, ErrorKind};

use crate::compressor::Xor;
use crate::refused;

#[test]
fn settings_read_back_and_bad_ones_change_nothing() {
    let context = Context::new().with("threads", "3").unwrap().with("cpu", "scalar").unwrap();
    refused(context.set("threads", "-1"), ErrorKind::InvalidArgument, "\"-1\"");
    refused(context.set("cpu", "sse9"), ErrorKind::InvalidArgument, "avx512");
    refused(context.set("thread", "1"), ErrorKind::NotFound, "threads, cpu, max_bytes");
    refused(context.set("default_codec", "LZMA"), ErrorKind::NotFound, "GZIP");
    let settings = ["threads", "cpu", "max_bytes", "default_codec"].map(|key| context.get(key).unwrap());
    assert_eq!(settings, ["3", "scalar", "68719476736", "FLOAT16"]);

    context.set("default_codec", "gzip").unwrap();
    assert_eq!(context.default_codec().unwrap().name(), "GZIP");
    context.set("cpu", if cfg!(target_arch = "x86_64") { "neon" } else { "avx512" }).unwrap();
    assert_eq!(context.get("cpu").unwrap(), "scalar");
}

#[test]
fn compatible_names_a_release_or_is_off() {
    let context = Context::new();
    assert_eq!(context.get("compatible").unwrap(), "off");
    context.set("compatible", "0.1").unwrap();
    refused(context.set("compatible", "0.0"), ErrorKind::InvalidArgument, "0.1 or off");
    assert_eq!(context.get("compatible").unwrap(), "0.1");
    context.set("compatible", "off").unwrap();
    assert_eq!(context.get("compatible").unwrap(), "off");
}

#[test]
fn a_users_codec_may_hide_a_built_in_one() {
    let context = Context::new();
    let (before, count) = (context.codec("GZIP").unwrap(), context.codecs().len());
    context.register(Xor("gzip", Arc::default())).unwrap();
    refused(context.register(Xor("GZIP", Arc::default())), ErrorKind::InvalidState, "already registered");
    refused(context.register(Xor("a b", Arc::default())), ErrorKind::InvalidArgument, "ASCII letters");

    let mut coder = context.codec("Gzip").unwrap();
    assert_eq!((coder.is_built_in(), before.is_built_in(), context.codecs().len()), (false, true, count));
    refused(coder.set("key", "256"), ErrorKind::InvalidArgument, "not a byte");
    refused(coder.set("level", "1"), ErrorKind::NotFound, "its options are key");
    assert_eq!(coder.get("key").unwrap().as_deref(), Some("0"));
}

#[test]
fn short_destinations_are_refused_untouched() {
    let (coder, mut dst) = (Context::new().codec("FLOAT16").unwrap(), [0xAB; 7]);
    refused(coder.encode(DType::Float32, &[4], &[0; 16], &mut dst), ErrorKind::TooSmall, "needs 8");
    refused(coder.decode(DType::Float32, &[2], &[0; 4], &mut dst), ErrorKind::TooSmall, "needs 8");
    refused(coder.bound(DType::Float32, &[1 << 62]), ErrorKind::Limit, "overflows");
    assert_eq!(dst, [0xAB; 7]);
}

#[test]
fn one_context_serves_many_threads_while_it_changes() {
    let context = Context::new().with("threads", "3").unwrap().with("default_codec", "NOOP").unwrap();
    let array =
        Array::from_slice(&(0..700_000u32).map(|at| at.wrapping_mul(at) >> 7).collect::<Vec<_>>(), &[700_000]).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..10).for_each(|_| assert!(context.compress(&array).unwrap().equals_within(&array, 0.0).unwrap()))
            });
        }
        for round in 0..60 {
            let name = format!("XOR{round}").leak();
            context.register(Xor(name, Arc::default())).unwrap();
            context.set("default_codec", ["EXACT", name, "NOOP"][round % 3]).unwrap();
            context.set("threads", &(round % 4).to_string()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    });
}
