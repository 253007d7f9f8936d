//! Many tensors in one call.

use std::ffi::{c_char, c_void};
use std::{iter, ptr};

use super::arg;
use super::array::{array_of, ndpress_array};
use super::dtype::{ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::guard;
use super::reader::{ndpress_reader, reader_of};
use super::writer::{self, ndpress_writer};
use crate::error::{Result, ensure};

unsafe fn names_of<'a>(names: *const *const c_char, lens: *const usize, count: usize) -> Result<Vec<&'a str>> {
    arg::check_run(names, count, "names")?;
    // SAFETY: the caller passes on its own arguments.
    unsafe { arg::strings(names, lens, count) }?.into_iter().map(|name| arg::utf8(name, "names[i]")).collect()
}

/// `count` destinations, which must not overlap.
unsafe fn destinations<'a>(dsts: *const *mut c_void, lens: *const usize, count: usize) -> Result<Vec<&'a mut [u8]>> {
    // SAFETY: the caller passes on its own arguments.
    let runs = unsafe { iter::zip(arg::items(dsts, count, "dsts")?, arg::items(lens, count, "dst_lens")?) };
    let mut sorted: Vec<_> = runs.clone().map(|(&dst, &len)| (dst, len)).filter(|&(_, len)| len > 0).collect();
    sorted.sort_unstable();
    let apart = sorted.windows(2).all(|pair| arg::are_apart((pair[0].0, pair[0].1), pair[1]));
    ensure!(apart, InvalidArgument, "two of `dsts` overlap; give each tensor memory of its own");
    // SAFETY: as above, and no two of them alias.
    runs.map(|(&dst, &len)| unsafe { arg::bytes_mut(dst, len, "dsts[i]") }).collect()
}

/// ==== Many tensors in one call ====
///
/// These are the fastest ways to load and to save a model: all threads work across the tensors, and a remote file is
/// asked for them together. Progress counts the whole call. `name_lens` is NULL if all `names` are C strings.
///
/// `ndpress_reader_read` for `count` tensors. Each of `out[0]` to `out[count - 1]` becomes an array to free, or NULL
/// after a failure. "max_bytes" applies to their sum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_many(
    reader: *const ndpress_reader,
    names: *const *const c_char,
    name_lens: *const usize,
    count: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules, so `out` has room for `count` pointers.
    unsafe {
        guard(err, || {
            arg::check_run(out, count, "out")?;
            (0..count).for_each(|at| out.add(at).write(ptr::null_mut()));
            let arrays = reader_of(reader)?.read_many(names_of(names, name_lens, count)?)?;
            for (at, array) in arrays.into_iter().enumerate() {
                out.add(at).write(Box::into_raw(Box::new(array.into())));
            }
            Ok(())
        })
    }
}

/// `ndpress_reader_read_into` for `count` tensors. The destinations must not overlap. If one is too short, none is
/// touched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_many_into(
    reader: *const ndpress_reader,
    names: *const *const c_char,
    name_lens: *const usize,
    count: usize,
    order: ndpress_order,
    dsts: *const *mut c_void,
    dst_lens: *const usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let targets = iter::zip(names_of(names, name_lens, count)?, destinations(dsts, dst_lens, count)?);
            reader_of(reader)?.read_many_into(targets, order_from(order)?)
        })
    }
}

/// `ndpress_writer_write` for `count` arrays, which gives the same file. If a name or a type is refused, nothing has
/// been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_write_many(
    writer: *mut ndpress_writer,
    names: *const *const c_char,
    name_lens: *const usize,
    count: usize,
    arrays: *const *const ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let named = iter::zip(names_of(names, name_lens, count)?, arg::items(arrays, count, "arrays")?);
            let tensors = named.map(|(name, &array)| Ok((name, array_of(array, "arrays[i]")?)));
            writer::opened(writer)?.write_many(&tensors.collect::<Result<Vec<_>>>()?)
        })
    }
}
