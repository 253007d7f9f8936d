//! Codecs that are written in C.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use super::arg;
use super::array::c_shape;
use super::bytes::Text;
use super::codec::ndpress_option;
use super::context::{ndpress_context, resolve};
use super::dtype::ndpress_dtype;
use super::error::{call_back, ndpress_error, ndpress_status};
use super::guard::{guard, peek};
use super::release::{Loan, ndpress_release_fn};
use crate::array::CodecKind;
use crate::codec::{Codec, Job, OptionInfo};
use crate::dtype::DType;
use crate::error::{ErrorKind, Result, error};

/// What your codec is told about one call: the uncompressed data's type and shape, and the options. It is valid
/// until the callback returns.
pub struct ndpress_job {
    dtype: DType,
    shape: Vec<i64>,
    count: usize,
    options: Vec<(Text, Text)>,
}

/// Tells whether your codec takes elements of a fixed-width type.
pub type ndpress_accepts_fn = Option<unsafe extern "C" fn(user: *mut c_void, dtype: ndpress_dtype) -> bool>;

/// Checks the value of one of your codec's options as it is set. It need not keep it: each job brings the options.
pub type ndpress_configure_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        key: *const c_char,
        value: *const c_char,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Stores in `*bound` the most bytes that your codec writes for the job.
pub type ndpress_bound_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        job: *const ndpress_job,
        bound: *mut usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Encodes `src`, which has exactly the job's elements, into `dst`, which has exactly the bound, and stores the
/// payload's length in `*written`. Either may have any alignment.
pub type ndpress_encode_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        job: *const ndpress_job,
        src: *const c_void,
        src_len: usize,
        dst: *mut c_void,
        dst_len: usize,
        written: *mut usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Decodes the payload `src` into `dst`, which has room for exactly the job's elements. The payload is untrusted.
/// It must decode from the type and the element count alone, and one that is cut short or too long is an error.
pub type ndpress_decode_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        job: *const ndpress_job,
        src: *const c_void,
        src_len: usize,
        dst: *mut c_void,
        dst_len: usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Your own codec, for `ndpress_context_register`. Several threads may be in its callbacks at once. A callback fails
/// by returning a status, best through `ndpress_error_set`.
#[repr(C)]
pub struct ndpress_codec_definition {
    pub struct_size: usize,
    /// 1 to 64 ASCII letters, digits, '_', '-' or '.'. Case does not matter.
    pub name: *const c_char,
    /// One line for listings, or NULL.
    pub summary: *const c_char,
    pub is_lossless: bool,
    /// Setting any other key is an error. An option's `help` may be NULL here.
    pub options: *const ndpress_option,
    pub option_count: usize,
    /// If NULL, a lossless codec takes every type, and a lossy one float16, bfloat16, float32 and float64.
    pub accepts: ndpress_accepts_fn,
    /// If NULL, every value is accepted.
    pub configure: ndpress_configure_fn,
    /// These three are required.
    pub bound: ndpress_bound_fn,
    pub encode: ndpress_encode_fn,
    pub decode: ndpress_decode_fn,
    /// Runs when the context, and every handle that uses the codec, has been freed.
    pub release: ndpress_release_fn,
    /// The first argument of every callback.
    pub user: *mut c_void,
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_codec_definition {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, user: *mut c_void);
}

struct UserCodec {
    name: String,
    summary: String,
    kind: CodecKind,
    options: Vec<OptionInfo>,
    accepts: ndpress_accepts_fn,
    configure: ndpress_configure_fn,
    bound: ndpress_bound_fn,
    encode: ndpress_encode_fn,
    decode: ndpress_decode_fn,
    loan: Arc<Loan>,
}

impl UserCodec {
    /// # Safety
    /// The definition is as the header describes it.
    unsafe fn new(definition: &ndpress_codec_definition, loan: Arc<Loan>) -> Result<Self> {
        let &ndpress_codec_definition { accepts, configure, bound, encode, decode, .. } = definition;
        bound.ok_or_else(|| arg::null("definition->bound"))?;
        encode.ok_or_else(|| arg::null("definition->encode"))?;
        decode.ok_or_else(|| arg::null("definition->decode"))?;
        // SAFETY: the strings are NULL or C strings, and `options` has `option_count` items.
        unsafe {
            let optional = |text: *const c_char, name| (!text.is_null()).then(|| arg::c_str(text, name)).transpose();
            let describe = |option: &ndpress_option| {
                let help = optional(option.help, "help")?.unwrap_or_default();
                Ok(OptionInfo::new(
                    arg::c_str(option.key, "key")?,
                    optional(option.default_value, "default_value")?,
                    help,
                ))
            };
            let options = arg::items(definition.options, definition.option_count, "definition->options")?;
            Ok(Self {
                name: arg::c_str(definition.name, "definition->name")?.to_owned(),
                summary: optional(definition.summary, "definition->summary")?.unwrap_or_default().to_owned(),
                kind: if definition.is_lossless { CodecKind::Lossless } else { CodecKind::Lossy },
                options: options.iter().map(describe).collect::<Result<_>>()?,
                accepts,
                configure,
                bound,
                encode,
                decode,
                loan,
            })
        }
    }

    /// Runs one of the required callbacks on `job`.
    fn run<F>(
        &self,
        (name, callback): (&str, Option<F>),
        job: &Job<'_>,
        call: impl FnOnce(F, *mut c_void, &ndpress_job, *mut *mut ndpress_error) -> ndpress_status,
    ) -> Result<()> {
        let value = |option: &OptionInfo| job.option(&option.key).or(option.default.as_deref()).map(Text::new);
        let options = self.options.iter().filter_map(|option| Some((Text::new(&option.key), value(option)?))).collect();
        let job = ndpress_job { dtype: job.dtype(), shape: c_shape(job.shape()), count: job.count(), options };
        let callback = callback.ok_or_else(|| arg::null(name))?;
        call_back(name, ErrorKind::Codec, |err| call(callback, self.loan.user(), &job, err))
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

    fn configure(&self, key: &str, value: &str) -> Result<()> {
        let Some(configure) = self.configure else { return Ok(()) };
        let c_string = |text: &str| CString::new(text).map_err(|_| error!(InvalidArgument, "{text:?} has a NUL in it"));
        let (key, value) = (c_string(key)?, c_string(value)?);
        // SAFETY: the callback is given what the header promises.
        call_back("configure", ErrorKind::Codec, |err| unsafe {
            configure(self.loan.user(), key.as_ptr(), value.as_ptr(), err)
        })
    }

    fn accepts(&self, dtype: DType) -> bool {
        match self.accepts {
            // SAFETY: the callback is given what the header promises.
            Some(accepts) => unsafe { accepts(self.loan.user(), dtype.code()) },
            None => self.kind == CodecKind::Lossless || dtype.is_float(),
        }
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the callback is given what the header promises.
        self.run(("bound", self.bound), job, |bound, user, job, err| unsafe { bound(user, job, &mut bytes, err) })?;
        job.checked_bound(Some(bytes))
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let mut written = 0;
        // SAFETY: the callback is given what the header promises.
        self.run(("encode", self.encode), job, |encode, user, job, err| unsafe {
            encode(user, job, src.as_ptr().cast(), src.len(), dst.as_mut_ptr().cast(), dst.len(), &mut written, err)
        })?;
        Ok(written)
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        // SAFETY: the callback is given what the header promises.
        self.run(("decode", self.decode), job, |decode, user, job, err| unsafe {
            decode(user, job, src.as_ptr().cast(), src.len(), dst.as_mut_ptr().cast(), dst.len(), err)
        })
    }
}

/// ==== Your own codecs ====
///
/// Adds a codec, which then works wherever a built-in one does. The definition and its text are copied.
///
/// It may take a built-in codec's name and then hides it, but files record which was meant. Registering one name
/// twice is `NDPRESS_ERR_INVALID_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_register(
    context: *mut ndpress_context,
    definition: *const ndpress_codec_definition,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let definition = arg::sized(definition, "definition")?;
            Loan::offer(definition.release, definition.user, |loan| {
                resolve(context).register(UserCodec::new(&definition, loan)?)
            })
        })
    }
}

/// The element type, which has a fixed width. Strings arrive as `NDPRESS_UINT8`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_job_dtype(job: *const ndpress_job) -> ndpress_dtype {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(job, |handle| handle.dtype.code()) }
}

/// The number of elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_job_count(job: *const ndpress_job) -> i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(job, |handle| handle.count as i64) }
}

/// The number of dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_job_rank(job: *const ndpress_job) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(job, |handle| handle.shape.len()) }
}

/// The shape. It may guide an encoder, but a decoder may be given any shape with the same count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_job_shape(job: *const ndpress_job) -> *const i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(job, |handle| handle.shape.as_ptr()) }
}

/// An option's value: as set, or else its default, or else NULL. A decoder is given only the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_job_option(job: *const ndpress_job, key: *const c_char) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        peek(job, |handle| {
            let key = (!key.is_null()).then(|| CStr::from_ptr(key).to_bytes());
            let found = handle.options.iter().find(|(known, _)| Some(known.as_bytes()) == key);
            found.map_or(ptr::null(), |(_, value)| value.as_ptr())
        })
    }
}
