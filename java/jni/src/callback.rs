//! Calling Java from Rust: streams, channels and progress.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;

use jni::objects::{JByteArray, JLongArray, JObject};
use jni::{Env, JavaVM, jni_sig, jni_str};
use ndpress::format::{Progress, RangeRequest};
use ndpress::{Error, ErrorKind, Input};

use crate::call::{self, Failure, Result, failure};
use crate::convert::{FromJava, byte_array, new_byte_array};
use crate::region::Object;

/// The most bytes in one call of a stream. Larger arrays are slow to allocate under G1.
const PIECE: usize = 256 << 10;

impl Object {
    /// Lets `body` use the object on any thread. An exception becomes an error of `kind`.
    pub fn call<T>(
        &self,
        kind: ErrorKind,
        body: impl FnOnce(&mut Env<'_>, &JObject<'_>) -> Result<T>,
    ) -> ndpress::Result<T> {
        // A pool's thread that stayed attached would keep the JVM from exiting.
        let attached = JavaVM::singleton().map_err(Failure::from)?.attach_current_thread_for_scope(|env| {
            let result = body(env, &self.0);
            let Some(exception) = env.exception_occurred() else { return result };
            env.exception_clear();
            call::remember(env.new_global_ref(&exception)?);
            let text = describe(env, &exception);
            env.exception_clear();
            Err(Error::new(kind, text.unwrap_or_else(|_| "a Java callback threw an exception".to_owned())).into())
        });
        Ok(attached?)
    }

    pub fn read_at(&self, position: u64, dst: &mut [u8]) -> io::Result<usize> {
        let wanted = dst.len().min(PIECE);
        Ok(self.call(ErrorKind::Io, |env, source| {
            let piece = new_byte_array(env, wanted)?;
            let arguments = [(position as i64).into(), (&piece).into()];
            let count = env.call_method(source, jni_str!("read"), jni_sig!("(J[B)I"), &arguments)?.i()?.max(0) as usize;
            if count > wanted {
                return Err(failure!(Io, "the stream says that it read {count} bytes into room for {wanted}"));
            }
            piece.get_region(env, 0, bytemuck::cast_slice_mut(&mut dst[..count]))?;
            Ok(count)
        })?)
    }

    /// This `Source` as an input of `len` bytes, or as a stream if that is negative.
    pub fn into_input(self, len: i64) -> Input {
        match u64::try_from(len) {
            Ok(len) => Input::positioned(len, move |position, dst| self.read_at(position, dst)),
            Err(_) => Input::stream(self),
        }
    }

    /// This `RangeAdapter` as an input of `len` bytes.
    pub fn into_remote_input(self, len: usize) -> Input {
        Input::remote(len as u64, move |requests| self.fetch(requests))
    }

    fn fetch(&self, requests: &mut [RangeRequest<'_>]) -> io::Result<()> {
        let ranges: Vec<_> = requests.iter().flat_map(|asked| [asked.offset as i64, asked.dst.len() as i64]).collect();
        Ok(self.call(ErrorKind::Io, |env, adapter| {
            let array = JLongArray::new(env, ranges.len())?;
            array.set_region(env, 0, &ranges)?;
            let signature = jni_sig!("([J)Ljava/util/Iterator;");
            let fetched = env.call_method(adapter, jni_str!("fetch"), signature, &[(&array).into()])?.l()?;
            for request in requests {
                let bytes = env.call_method(&fetched, jni_str!("next"), jni_sig!("()Ljava/lang/Object;"), &[])?.l()?;
                let bytes = env.cast_local::<JByteArray>(bytes)?;
                let have = if bytes.is_null() { 0 } else { bytes.len(env)? };
                let (offset, need) = (request.offset, request.dst.len());
                if have != need {
                    return Err(failure!(Io, "the source gave {have} bytes for the {need} from byte {offset}"));
                }
                bytes.get_region(env, 0, bytemuck::cast_slice_mut(request.dst))?;
                env.delete_local_ref(bytes);
            }
            Ok(())
        })?)
    }

    /// An observer that tells this `ProgressListener`, which may be null.
    pub fn into_observer(self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
        move |progress| {
            let arguments = [(progress.done as i64).into(), progress.total.map_or(-1, |total| total as i64).into()];
            let ask = |env: &mut Env<'_>, listener: &JObject<'_>| {
                Ok(env.call_method(listener, jni_str!("proceed"), jni_sig!("(JJ)Z"), &arguments)?.z()?)
            };
            let proceed = self.0.is_null() || self.call(ErrorKind::Cancelled, ask).unwrap_or(false);
            if proceed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }
    }
}

fn describe(env: &mut Env<'_>, exception: &JObject<'_>) -> Result<String> {
    let text = env.call_method(exception, jni_str!("toString"), jni_sig!("()Ljava/lang/String;"), &[])?.l()?;
    let text = env.cast_local::<jni::objects::JString>(text)?;
    String::from_java(env, text, "the exception's text")
}

impl Read for Object {
    fn read(&mut self, dst: &mut [u8]) -> io::Result<usize> {
        if dst.is_empty() { Ok(0) } else { self.read_at(0, dst) }
    }
}

/// The object is an `OutputStream`.
impl Write for Object {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(PIECE)];
        Ok(self.call(ErrorKind::Io, |env, stream| {
            let piece = byte_array(env, bytes)?;
            env.call_method(stream, jni_str!("write"), jni_sig!("([B)V"), &[(&piece).into()])?;
            Ok(bytes.len())
        })?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.call(ErrorKind::Io, |env, stream| {
            Ok(env.call_method(stream, jni_str!("flush"), jni_sig!("()V"), &[])?.v()?)
        })?)
    }
}
