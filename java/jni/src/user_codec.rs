//! A codec that is written in Java. `CodecAdapter.java` is the other end.
//!
//! It is given copies on the heap: it might keep a buffer over native memory, and crash the JVM with it later.

use jni::objects::{JByteArray, JObject};
use jni::strings::JNIStr;
use jni::{Env, jni_sig, jni_str};
use ndpress::{Codec, CodecKind, DType, ErrorKind, Job, OptionInfo};

use crate::call::Result;
use crate::convert::{ToJava, byte_array, fit, new_byte_array};
use crate::region::Object;
use crate::wire::{Fields, Record, record};

pub struct UserCodec {
    adapter: Object,
    name: String,
    kind: CodecKind,
    summary: String,
    options: Vec<OptionInfo>,
    accepted: Vec<DType>,
}

impl UserCodec {
    pub fn new(adapter: Object, mut about: Fields) -> Result<Self> {
        let option = |about: &mut Fields| {
            Ok(OptionInfo::new(&about.text()?, about.option(Fields::text)?.as_deref(), &about.text()?))
        };
        Ok(Self {
            adapter,
            name: about.text()?,
            kind: about.kind(),
            summary: about.text()?,
            options: about.list(option)?,
            accepted: about.list(Fields::dtype)?,
        })
    }

    fn describe(&self, job: &Job<'_>) -> Record {
        let set = |option: &OptionInfo| Some((option.key.clone(), job.option(&option.key)?.to_owned()));
        record![job.dtype(), job.shape(), self.options.iter().filter_map(set).collect::<Vec<_>>()]
    }

    /// Calls `encode` or `decode`, and returns how many bytes it wrote.
    fn transform(&self, method: &JNIStr, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        self.adapter.call(ErrorKind::Codec, |env, adapter| {
            let job = self.describe(job).to_java(env)?;
            let (input, output) = (byte_array(env, src)?, new_byte_array(env, dst.len())?);
            let arguments = [(&job).into(), (&input).into(), (&output).into()];
            let written = env.call_method(adapter, method, jni_sig!("([B[B[B)I"), &arguments)?.i()? as usize;
            output.get_region(env, 0, bytemuck::cast_slice_mut(&mut dst[..written]))?;
            Ok(written)
        })
    }

    fn ask(&self, method: &JNIStr, kind: ErrorKind, question: Record) -> ndpress::Result<usize> {
        self.adapter.call(kind, |env: &mut Env<'_>, adapter: &JObject<'_>| {
            let question: JByteArray<'_> = question.to_java(env)?;
            fit(env.call_method(adapter, method, jni_sig!("([B)J"), &[(&question).into()])?.j()?, "the bound")
        })
    }
}

impl Codec for UserCodec {
    fn name(&self) -> &str {
        &self.name
    }

    fn kind(&self) -> CodecKind {
        self.kind
    }

    fn summary(&self) -> &str {
        &self.summary
    }

    fn options(&self) -> Vec<OptionInfo> {
        self.options.clone()
    }

    fn configure(&self, key: &str, value: &str) -> ndpress::Result<()> {
        self.ask(jni_str!("configure"), ErrorKind::InvalidArgument, record![key, value]).map(drop)
    }

    fn accepts(&self, dtype: DType) -> bool {
        self.accepted.contains(&dtype)
    }

    fn bound(&self, job: &Job<'_>) -> ndpress::Result<usize> {
        self.ask(jni_str!("bound"), ErrorKind::Codec, self.describe(job))
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        self.transform(jni_str!("encode"), job, src, dst)
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<()> {
        self.transform(jni_str!("decode"), job, src, dst).map(drop)
    }
}
