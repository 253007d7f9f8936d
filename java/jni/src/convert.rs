//! The types that native methods take and return.

use std::path::PathBuf;

use jni::Env;
use jni::objects::{JByteArray, JLongArray, JObject, JString};
use ndpress::{DType, Order};

use crate::call::{Failure, Result, failure};

pub trait FromJava: Sized {
    /// The type that the JVM passes for [`SIGNATURE`](Self::SIGNATURE).
    type Raw<'a>;
    const SIGNATURE: &str;

    /// `name` is the argument's, for messages.
    fn from_java<'a>(env: &mut Env<'a>, raw: Self::Raw<'a>, name: &'static str) -> Result<Self>;
}

pub trait ToJava {
    /// The type that the JVM expects for [`SIGNATURE`](Self::SIGNATURE).
    type Raw<'a>: Default;
    const SIGNATURE: &str;

    fn to_java<'a>(self, env: &mut Env<'a>) -> Result<Self::Raw<'a>>;
}

/// Implements [`FromJava`] from lines of `type: raw type, signature, conversion`.
macro_rules! from_java {
    ($($type:ty: $raw_type:ty, $signature:literal, |$env:tt, $raw:tt, $name:tt| $convert:expr;)+) => {$(
        impl $crate::convert::FromJava for $type {
            type Raw<'a> = $raw_type;
            const SIGNATURE: &str = $signature;

            fn from_java<'a>(
                $env: &mut jni::Env<'a>,
                $raw: Self::Raw<'a>,
                $name: &'static str,
            ) -> $crate::call::Result<Self> {
                $convert
            }
        }
    )+};
}

/// Implements [`ToJava`] likewise.
macro_rules! to_java {
    ($($type:ty: $raw_type:ty, $signature:literal, |$env:tt, $value:tt| $convert:expr;)+) => {$(
        impl $crate::convert::ToJava for $type {
            type Raw<'a> = $raw_type;
            const SIGNATURE: &str = $signature;

            fn to_java<'a>(self, $env: &mut jni::Env<'a>) -> $crate::call::Result<Self::Raw<'a>> {
                match self {
                    $value => $convert,
                }
            }
        }
    )+};
}

pub(crate) use {from_java, to_java};

from_java! {
    bool: bool, "Z", |_, raw, _| Ok(raw);
    i32: i32, "I", |_, raw, _| Ok(raw);
    i64: i64, "J", |_, raw, _| Ok(raw);
    f32: f32, "F", |_, raw, _| Ok(raw);
    f64: f64, "D", |_, raw, _| Ok(raw);
    usize: i64, "J", |_, raw, name| fit(raw, name);
    isize: i64, "J", |_, raw, name| fit(raw, name);
    DType: i32, "I", |_, raw, _| Ok(DType::from_code(raw)?);
    Order: u16, "C", |_, raw, _| Ok(if raw == u16::from(b'f') { Order::F } else { Order::C });
    Vec<usize>: JLongArray<'a>, "[J", |env, raw, name| longs(env, &raw, name);
    Vec<isize>: JLongArray<'a>, "[J", |env, raw, name| longs(env, &raw, name);
    String: JString<'a>, "Ljava/lang/String;", |env, raw, name| text(env, &raw, name);
    PathBuf: JByteArray<'a>, "[B", |env, raw, _| Ok(path(env.convert_byte_array(&raw)?));
}

to_java! {
    (): (), "V", |_, nothing| Ok(nothing);
    bool: bool, "Z", |_, value| Ok(value);
    i64: i64, "J", |_, value| Ok(value);
    usize: i64, "J", |_, value| Ok(value as i64);
    String: JString<'a>, "Ljava/lang/String;", |env, text| Ok(JString::from_str(env, text)?);
    Vec<u8>: JByteArray<'a>, "[B", |env, bytes| byte_array(env, &bytes);
}

pub fn non_null(object: &JObject<'_>, name: &'static str) -> Result<()> {
    if object.is_null() { Err(Failure::Null(name)) } else { Ok(()) }
}

pub fn fit<T: TryFrom<i64>>(value: i64, name: &str) -> Result<T> {
    let fault = if value < 0 { "negative" } else { "too large" };
    T::try_from(value).map_err(|_| failure!(InvalidArgument, "{name}: {value} is {fault}"))
}

/// The path that `NativePath.java` gave those bytes for.
pub fn path(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    let path: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    let path = String::from_utf8_lossy(&bytes).into_owned();
    path.into()
}

pub fn byte_array<'a>(env: &mut Env<'a>, bytes: &[u8]) -> Result<JByteArray<'a>> {
    let array = new_byte_array(env, bytes.len())?;
    array.set_region(env, 0, bytemuck::cast_slice(bytes))?;
    Ok(array)
}

pub fn new_byte_array<'a>(env: &mut Env<'a>, len: usize) -> Result<JByteArray<'a>> {
    if i32::try_from(len).is_err() {
        return Err(failure!(Limit, "{len} bytes do not fit in a Java array, which holds less than 2 GiB"));
    }
    Ok(JByteArray::new(env, len)?)
}

fn longs<T: TryFrom<i64>>(env: &Env<'_>, array: &JLongArray<'_>, name: &'static str) -> Result<Vec<T>> {
    non_null(array, name)?;
    let mut values = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut values)?;
    values.into_iter().map(|value| fit(value, name)).collect()
}

/// Goes through UTF-16, because decoding JNI's modified UTF-8 would change a lone surrogate unnoticed.
#[allow(unsafe_code)]
fn text(env: &Env<'_>, string: &JString<'_>, name: &'static str) -> Result<String> {
    non_null(string, name)?;
    let (raw_env, string) = (env.get_raw(), string.as_raw());
    // SAFETY: `string` is a live `String`, no exception is pending, and `units` has room for all of it.
    let units = unsafe {
        let functions = &(**raw_env).v1_2;
        let len = (functions.GetStringLength)(raw_env, string);
        let mut units = vec![0; len as usize];
        (functions.GetStringRegion)(raw_env, string, 0, len, units.as_mut_ptr());
        units
    };
    if env.exception_check() {
        return Err(jni::errors::Error::JavaException.into());
    }
    String::from_utf16(&units).map_err(|_| failure!(InvalidArgument, "{name} has a lone surrogate, which UTF-8 lacks"))
}
