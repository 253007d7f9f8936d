//! The reader.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use super::bytes::Text;
use super::context::{ndpress_context, resolve};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create, free, guard, peek};
use super::io::{ndpress_fetch_fn, ndpress_progress_fn, ndpress_read_at_fn, ndpress_read_fn};
use super::kept::{Exposed, Kept};
use super::listing::{
    ndpress_base_use, ndpress_member_info, ndpress_pair, ndpress_tensor_info, ndpress_type_total, pairs,
};
use super::release::{Loan, NDPRESS_READ_ONLY, ndpress_release_fn};
use super::{arg, io};
use crate::error::{Result, ensure, error};
use crate::format::{Input, ReadOptions, Reader};

/// Reads the tensors of a file of any format. It is made, configured and then opened, once. After that, several
/// threads may read at once. A call that takes it as non-const must not run beside any other.
pub struct ndpress_reader {
    pub(super) options: ReadOptions,
    open: Option<Open>,
}

pub(super) struct Open {
    pub(super) reader: Reader,
    format: Text,
    tensors: Vec<*const ndpress_tensor_info>,
    /// C holds pointers to the tensors while their list grows.
    kept: Kept,
    metadata: Exposed<Vec<ndpress_pair>>,
    pub(super) members: Exposed<Vec<ndpress_member_info>>,
    pub(super) warnings: Vec<Text>,
    damage: Vec<ndpress_error>,
    summary: OnceLock<Summary>,
}

/// What follows from the whole list of tensors, and is worked out only for those who ask.
pub(super) struct Summary {
    /// Indices, in rising order.
    pub(super) primary: Vec<usize>,
    pub(super) totals: Exposed<Vec<ndpress_type_total>>,
    pub(super) bases: Exposed<Vec<ndpress_base_use>>,
}

impl Open {
    fn new(reader: Reader) -> Self {
        let mut open = Self {
            format: Text::new(reader.format()),
            tensors: Vec::new(),
            kept: Kept::default(),
            metadata: metadata_of(&reader),
            members: members_of(&reader),
            warnings: reader.warnings().iter().map(Text::new).collect(),
            damage: reader.damage().iter().map(|damage| (&damage.error).into()).collect(),
            summary: OnceLock::new(),
            reader,
        };
        open.list_new_tensors();
        open
    }

    pub(super) fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| Summary {
            primary: self.reader.primary_tensors(),
            totals: Exposed::new(|kept| {
                self.reader.totals().iter().map(|it| ndpress_type_total::new(it, kept)).collect()
            }),
            bases: Exposed::new(|kept| self.reader.bases().iter().map(|it| ndpress_base_use::new(it, kept)).collect()),
        })
    }

    fn list_new_tensors(&mut self) {
        for (index, tensor) in self.reader.tensors().iter().enumerate().skip(self.tensors.len()) {
            let info = ndpress_tensor_info::new(index, tensor, &mut self.kept);
            self.tensors.push(self.kept.one(info));
        }
    }

    fn info(&self, index: usize) -> *const ndpress_tensor_info {
        self.tensors.get(index).copied().unwrap_or_default()
    }

    fn next(&mut self) -> Result<*const ndpress_tensor_info> {
        let index = self.reader.next_tensor()?;
        self.list_new_tensors();
        self.summary.take();
        // The members and the metadata of a stream change only at these two steps.
        if matches!(index, None | Some(0)) {
            (self.metadata, self.members) = (metadata_of(&self.reader), members_of(&self.reader));
        }
        Ok(index.map_or(ptr::null(), |index| self.info(index)))
    }
}

fn metadata_of(reader: &Reader) -> Exposed<Vec<ndpress_pair>> {
    Exposed::new(|kept| pairs(&reader.metadata(), kept))
}

fn members_of(reader: &Reader) -> Exposed<Vec<ndpress_member_info>> {
    Exposed::new(|kept| reader.members().iter().map(|member| ndpress_member_info::new(member, kept)).collect())
}

fn not_open() -> crate::Error {
    error!(InvalidState, "the reader is not open; call one of ndpress_reader_open_* first")
}

pub(super) unsafe fn unopened<'a>(reader: *mut ndpress_reader) -> Result<&'a mut ndpress_reader> {
    // SAFETY: the caller passes on NULL or a live handle that nothing else is using.
    let handle = unsafe { arg::handle_mut(reader, "reader") }?;
    ensure!(handle.open.is_none(), InvalidState, "the reader is open already; configure and open a new one");
    Ok(handle)
}

unsafe fn open(reader: *mut ndpress_reader, input: Input) -> Result<()> {
    // SAFETY: the caller passes on NULL or a live handle that nothing else is using.
    let handle = unsafe { unopened(reader) }?;
    handle.open = Some(Open::new(Reader::with_options(input, &handle.options)?));
    Ok(())
}

unsafe fn opened<'a>(reader: *const ndpress_reader) -> Result<&'a Open> {
    // SAFETY: the caller passes on NULL or a live handle.
    unsafe { arg::handle(reader, "reader") }?.open.as_ref().ok_or_else(not_open)
}

/// The reader behind a `reader` argument, which must be open.
pub(super) unsafe fn reader_of<'a>(reader: *const ndpress_reader) -> Result<&'a Reader> {
    // SAFETY: the caller passes on NULL or a live handle.
    Ok(&unsafe { opened(reader) }?.reader)
}

/// The same for a `base` argument.
pub(super) unsafe fn base_of<'a>(base: *const ndpress_reader) -> Result<&'a Reader> {
    // SAFETY: the caller passes on NULL or a live handle.
    let open = unsafe { arg::handle(base, "base") }?.open.as_ref();
    Ok(&open.ok_or_else(|| not_open().within("the base"))?.reader)
}

/// [`peek`] at a reader that is open.
pub(super) unsafe fn peek_open<T: Default>(reader: *const ndpress_reader, call: impl FnOnce(&Open) -> T) -> T {
    // SAFETY: the caller passes on NULL or a live handle.
    unsafe { peek(reader, |handle| handle.open.as_ref().map(call)) }.unwrap_or_default()
}

/// ==== Reading files ====
///
/// One reader serves .ndp archives, .safetensors, .npy, .npz, ND4J's streams and BinarySerde, DL4J models, DataSets,
/// the arrays of SameDiff graphs, and folders of these. The format is told from the content. Files may be untrusted.
///
/// Makes a reader that is not yet open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_new(
    context: *const ndpress_context,
    out: *mut *mut ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(ndpress_reader { options: ReadOptions::new(resolve(context)), open: None })) }
}

/// Sets an option, before the reader is opened.
///
/// - "format": "auto" (default), "ndp", "safetensors", "npy", "npz", "pytorch", "gguf", "nd4j", "binaryserde", "dl4j",
///   "dataset" or "samediff". BinarySerde has no signature, so it must be asked for.
/// - "skip_unreadable": "true" leaves out of a folder what cannot be read or is still being written. That suits a base.
/// - "any_file": "true" opens a file of no known format as plain bytes, without tensors. A damaged tensor file is still
///   refused.
/// - "one_pass": "true" reads a stream as it arrives, through `ndpress_reader_next`. By default a stream is first
///   copied to an unnamed temporary file.
/// - "salvage": "true" opens an archive that is unfinished, cut or damaged, with the tensors that are left.
/// - "exclude": a glob for the files and folders to leave out of a folder. Each call adds one.
/// - "base": the path of a base, as for `ndpress_reader_add_base`. It is opened at once. Each call adds one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_set(
    reader: *mut ndpress_reader,
    key: *const c_char,
    value: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || unopened(reader)?.options.set(arg::c_str(key, "key")?, arg::c_str(value, "value")?)) }
}

/// Sets the progress callback, before the reader is opened. A cancelled read leaves the reader usable.
/// `release(user)` is called when the callback is replaced, or the reader freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_set_progress(
    reader: *mut ndpress_reader,
    progress: ndpress_progress_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let options = &mut unopened(reader)?.options;
            *options =
                Loan::offer(release, user, |loan| Ok(options.clone().with_progress(io::observer(progress, loan)?)))?;
            Ok(())
        })
    }
}

/// Opens a file or a folder, and lists its tensors without reading them. It must not change while it is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_open_path(
    reader: *mut ndpress_reader,
    path: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || open(reader, Input::path(arg::path(path)?))) }
}

/// Opens a file in memory, without a copy. `data` must stay valid and unchanged until `release(user)` is called,
/// which is when the reader is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_open_memory(
    reader: *mut ndpress_reader,
    data: *const c_void,
    data_len: usize,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            Loan::offer(release, user, |loan| {
                open(reader, Input::memory(loan.memory(data, data_len, NDPRESS_READ_ONLY)?))
            })
        })
    }
}

/// Opens bytes that come once and in order, as from a pipe. `release(user)` is called when the reader is freed, or
/// sooner if all have been read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_open_stream(
    reader: *mut ndpress_reader,
    read: ndpress_read_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || Loan::offer(release, user, |loan| open(reader, io::stream_input(read, loan)?))) }
}

/// Opens `len` bytes that can be read in any order. Only those that are needed are asked for. `release(user)` is
/// called when the reader is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_open_positioned(
    reader: *mut ndpress_reader,
    len: u64,
    read_at: ndpress_read_at_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || Loan::offer(release, user, |loan| open(reader, io::positioned_input(len, read_at, loan)?))) }
}

/// Opens `len` bytes that are slow to ask for, as in an object store. The reader merges the ranges that it will need,
/// reads ahead, and keeps up to 256 MiB of what it has fetched, or "max_bytes" if that is less. Reading many tensors in
/// one call needs the fewest requests. `release(user)` is called when the reader is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_open_remote(
    reader: *mut ndpress_reader,
    len: u64,
    fetch: ndpress_fetch_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || Loan::offer(release, user, |loan| open(reader, io::remote_input(len, fetch, loan)?))) }
}

/// The format's name as in the option "format", or "folder". Before the reader is open it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_format(reader: *const ndpress_reader) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.format.as_ptr()) }
}

/// The number of tensors. For an archive that is read in one pass, of those met so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_tensor_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.tensors.len()) }
}

/// Describes tensor `index`, in the order of the file, or is NULL past the last one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_tensor(
    reader: *const ndpress_reader,
    index: usize,
) -> *const ndpress_tensor_info {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.info(index)) }
}

/// The number of keys in the file's text metadata.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_metadata_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.metadata.value.len()) }
}

/// Key `index` and its value, or NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_metadata(reader: *const ndpress_reader, index: usize) -> *const ndpress_pair {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.metadata.value.get(index).map_or(ptr::null(), ptr::from_ref)) }
}

/// The number of faults that the option "salvage" found. The tensors that are lost are not listed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_damage_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.damage.len()) }
}

/// Fault `index`, which belongs to the reader, or NULL past the last one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_damage(reader: *const ndpress_reader, index: usize) -> *const ndpress_error {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.damage.get(index).map_or(ptr::null(), ptr::from_ref)) }
}

/// Describes the tensor of that name. Here and below, a tensor from a folder can also be named without its path, if
/// only one file has that name. The one array of an ND4J or .npy file is named "array".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_find(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    info: *mut *const ndpress_tensor_info,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((info, "info"), err, || {
            let open = opened(reader)?;
            Ok(open.info(open.reader.find(arg::text(name, name_len, "name")?)?))
        })
    }
}

/// Steps to the next tensor and describes it; after the last, `*info` is NULL. It works on any input. With the option
/// "one_pass" on a stream it is the way through: only the current tensor can be read, once, and an archive has been
/// checked whole when the end is reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_next(
    reader: *mut ndpress_reader,
    info: *mut *const ndpress_tensor_info,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((info, "info"), err, || arg::handle_mut(reader, "reader")?.open.as_mut().ok_or_else(not_open)?.next())
    }
}

/// Closes and releases a reader. The arrays that it gave do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_free(reader: *mut ndpress_reader) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(reader) }
}
