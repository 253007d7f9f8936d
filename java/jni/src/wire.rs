//! Records as bytes, for what is more than one value. `Wire.java` is the other end.
//!
//! A number or flag is 8 little-endian bytes. Text and lists start with their length, and an option is a list.

use std::any::Any;
use std::path::PathBuf;

use jni::objects::{JByteArray, JObject};
use jni::{jni_sig, jni_str};
use ndpress::{CodecKind, DType, Memory, Order};

use crate::call::{Result, failure};
use crate::convert::{FromJava, byte_array, fit, from_java, non_null, path, to_java};
use crate::handle::Handle;

#[derive(Default)]
pub struct Record(Vec<u8>);

pub trait Put {
    fn put(&self, record: &mut Record);
}

/// `record![a, b]` is a record of those fields.
macro_rules! record {
    ($($field:expr),+ $(,)?) => {{
        let mut record = $crate::wire::Record::default();
        $($crate::wire::Put::put(&$field, &mut record);)+
        record
    }};
}

/// Implements [`Put`] from lines of `type: |value| [fields]`.
macro_rules! put {
    ($($type:ty: |$value:ident| [$($field:expr),+ $(,)?];)+) => {$(
        impl $crate::wire::Put for $type {
            fn put(&self, record: &mut $crate::wire::Record) {
                let $value = self;
                $($crate::wire::Put::put(&$field, record);)+
            }
        }
    )+};
}

pub(crate) use {put, record};

impl Put for i64 {
    fn put(&self, record: &mut Record) {
        record.0.extend(self.to_le_bytes());
    }
}

impl Put for str {
    fn put(&self, record: &mut Record) {
        self.len().put(record);
        record.0.extend(self.as_bytes());
    }
}

impl Put for Record {
    fn put(&self, record: &mut Record) {
        record.0.extend(&self.0);
    }
}

impl<T: Put> Put for [T] {
    fn put(&self, record: &mut Record) {
        self.len().put(record);
        self.iter().for_each(|item| item.put(record));
    }
}

impl<T: Put> Put for Vec<T> {
    fn put(&self, record: &mut Record) {
        self.as_slice().put(record);
    }
}

impl<T: Put> Put for Option<T> {
    fn put(&self, record: &mut Record) {
        self.as_slice().put(record);
    }
}

impl<T: Put + ?Sized> Put for &T {
    fn put(&self, record: &mut Record) {
        T::put(self, record);
    }
}

put! {
    bool: |flag| [i64::from(*flag)];
    i32: |number| [i64::from(*number)];
    u64: |number| [*number as i64];
    usize: |number| [*number as i64];
    isize: |number| [*number as i64];
    f64: |number| [number.to_bits()];
    String: |text| [text.as_str()];
    (String, String): |pair| [pair.0, pair.1];
    DType: |dtype| [dtype.code()];
    Order: |order| [*order == Order::F];
    CodecKind: |kind| [*kind == CodecKind::Lossless];
}

/// A record from Java, read from the front.
pub struct Fields {
    bytes: Memory,
    position: usize,
}

impl Fields {
    fn take(&mut self, len: usize) -> &[u8] {
        self.position += len;
        &self.bytes[self.position - len..self.position]
    }

    pub fn long(&mut self) -> i64 {
        bytemuck::pod_read_unaligned(self.take(size_of::<i64>()))
    }

    pub fn size(&mut self, name: &str) -> Result<usize> {
        fit(self.long(), name)
    }

    pub fn flag(&mut self) -> bool {
        self.long() != 0
    }

    pub fn double(&mut self) -> f64 {
        f64::from_bits(self.long() as u64)
    }

    pub fn dtype(&mut self) -> Result<DType> {
        Ok(DType::from_code(self.long() as i32)?)
    }

    pub fn kind(&mut self) -> CodecKind {
        if self.flag() { CodecKind::Lossless } else { CodecKind::Lossy }
    }

    pub fn text(&mut self) -> Result<String> {
        let len = self.size("a length")?;
        String::from_utf8(self.take(len).to_vec()).map_err(|error| failure!(Internal, "Java sent {error}"))
    }

    pub fn path(&mut self) -> Result<PathBuf> {
        let len = self.size("a length")?;
        Ok(path(self.take(len).to_vec()))
    }

    pub fn handle<T: Any + Send + Sync>(&mut self, name: &str) -> Result<Handle<T>> {
        Handle::find(self.long(), name)
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.long()).map(|_| item(self)).collect()
    }

    pub fn option<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Option<T>> {
        Ok(self.list(item)?.pop())
    }

    pub fn pairs(&mut self) -> Result<Vec<(String, String)>> {
        self.list(|pair| Ok((pair.text()?, pair.text()?)))
    }
}

from_java! {
    // Java passes the object, not its bytes, because that keeps the handles in it reachable.
    Fields: JObject<'a>, "Lio/ndpress/Wire$Out;", |env, raw, name| {
        non_null(&raw, name)?;
        let memory = env.call_method(&raw, jni_str!("memory"), jni_sig!("()Lio/ndpress/Memory;"), &[])?.l()?;
        Ok(Fields { bytes: <Memory as FromJava>::from_java(env, memory, name)?, position: 0 })
    };
}

to_java! {
    Record: JByteArray<'a>, "[B", |env, record| byte_array(env, &record.0);
}
