//! Whole-file tasks: what the command does.

use std::ffi::{c_char, c_void};

use super::bytes::ndpress_bytes;
use super::codec::ndpress_codec;
use super::context::{ndpress_context, resolve};
use super::endpoint::{input_of, ndpress_input, ndpress_output, output_of};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, create_raw, free, guard};
use super::io::ndpress_progress_fn;
use super::kept::Exposed;
use super::reader::{base_of, ndpress_reader};
use super::release::{Loan, ndpress_release_fn};
use super::report::ndpress_report;
use super::{arg, io};
use crate::error::Result;
use crate::format::{Input, Output, Report, Task, abandon_outputs};

/// The settings of what the `ndpress` command does to files. It can run any number of times, also on several threads
/// at once. A call that takes it as non-const must not run beside any other.
pub struct ndpress_task {
    pub(super) task: Task,
}

unsafe fn settings<'a>(task: *mut ndpress_task) -> Result<&'a mut Task> {
    // SAFETY: the caller passes on NULL or a live handle that nothing else is using.
    Ok(&mut unsafe { arg::handle_mut(task, "task") }?.task)
}

/// Runs a task that has an input and an output.
unsafe fn run(
    work: fn(&Task, Input, Output) -> Result<Report>,
    task: *const ndpress_task,
    input: *const ndpress_input,
    output: *const ndpress_output,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller passes on its own arguments, and `work` drops the input and the output.
    unsafe {
        create_raw(out, err, || {
            let (output, bytes) = output_of(output)?;
            let mut report = work(&arg::handle(task, "task")?.task, input_of(input, "input")?, output)?;
            if let Some(memory) = report.output.take() {
                arg::put(bytes, Box::into_raw(Box::new(ndpress_bytes::from(memory))));
            }
            Ok(Exposed::new(|kept| ndpress_report::new(&report, kept)).give())
        })
    }
}

/// ==== Tasks ====
///
/// A task does what the `ndpress` command does, to files and folders of any size, and with the same safeguards: an
/// output is never an input, is no more readable than its input, and appears only if the input did not change meanwhile.
///
/// Makes a task with the default options, and with the codecs, threads and limits of `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_new(
    context: *const ndpress_context,
    out: *mut *mut ndpress_task,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(ndpress_task { task: Task::new(resolve(context)) })) }
}

/// Sets an option. For "rule", "only", "exclude", "base" and "onto", each call adds one more. In a glob, `*` is any
/// text, `?` any character and `[0-5]` one of a set. An option that has no effect on an output is named in the report's
/// warnings.
///
/// - "codec": "NAME[,KEY=VALUE]...", for the tensors that no rule matches. By default all are kept exactly. An
///   optimizer's state is rounded only if a rule or "only" names it.
/// - "rule": "GLOB=NAME[,KEY=VALUE]...". The first that matches a tensor's name counts.
/// - "only": a glob for the tensors that get "codec" in compressing, for those to convert, or for the files to take
///   out in decompressing.
/// - "min_rank": tensors with fewer dimensions get neither "codec" nor "dtype".
/// - "exclude": a glob for the files and folders to leave out of a folder.
/// - "from" and "format": the format of the input and of the output; by default "auto".
/// - "dtype": in converting, a new type for the tensors of its kind (floats, integers or complex numbers).
/// - "tile": in converting to an archive, the shape of `ndpress_writer_use_tile`, as in "64,64".
/// - "deflate" and "era": as for a writer.
/// - "salvage": "true" takes what is sound of a damaged input, and reports the rest.
/// - "overwrite": "true" replaces an existing output. Unlike a writer's, the default is "false".
/// - "sync": "true" waits until the output is on disk. Unlike a writer's, the default is "false".
/// - "remove_input": "true" removes the input of compressing or decompressing, once the output is on disk and holds
///   all of it.
/// - "base" and "onto": a path, as for `ndpress_task_add_base` and `ndpress_task_add_onto`. It is opened at once.
/// - "deduplicate": as for a writer. With "auto", the default, it is on in compressing from a path to a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_set(
    task: *mut ndpress_task,
    key: *const c_char,
    value: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || settings(task)?.set(arg::c_str(key, "key")?, arg::c_str(value, "value")?)) }
}

/// The option "codec", from a codec with the options that it has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_use_codec(
    task: *mut ndpress_task,
    codec: *const ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            settings(task)?.set_codec(&arg::handle(codec, "codec")?.coder);
            Ok(())
        })
    }
}

/// The option "rule", from a codec with the options that it has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_add_rule(
    task: *mut ndpress_task,
    glob: *const c_char,
    codec: *const ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            settings(task)?.add_rule(arg::c_str(glob, "glob")?, &arg::handle(codec, "codec")?.coder);
            Ok(())
        })
    }
}

/// Adds a base. An input that needs a base is read with it. Otherwise an archive that is written by compressing or
/// converting is stored against it. No output replaces a base, and no task removes one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_add_base(
    task: *mut ndpress_task,
    base: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || settings(task)?.add_base(base_of(base)?)) }
}

/// Adds a base for `ndpress_task_rebase` to store its output against.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_add_onto(
    task: *mut ndpress_task,
    base: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || settings(task)?.add_onto(base_of(base)?)) }
}

/// Refuses any output that would change this file or folder, such as an input whose turn has not come yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_protect(
    task: *mut ndpress_task,
    path: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            settings(task)?.protect(arg::path(path)?);
            Ok(())
        })
    }
}

/// Sets the progress callback. A cancelled task leaves no output at a path. `release(user)` is called when the callback
/// is replaced, or the task freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_set_progress(
    task: *mut ndpress_task,
    progress: ndpress_progress_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let task = settings(task)?;
            *task = Loan::offer(release, user, |loan| Ok(task.clone().with_progress(io::observer(progress, loan)?)))?;
            Ok(())
        })
    }
}

/// Stores any file or folder in an archive. Without a lossy codec, decompressing gives it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_compress(
    task: *const ndpress_task,
    input: *const ndpress_input,
    output: *const ndpress_output,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { run(Task::compress, task, input, output, out, err) }
}

/// Restores the file or folder that an archive was made from. One that had no source file is converted instead: to the
/// format of the option or of the extension, or else to safetensors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_decompress(
    task: *const ndpress_task,
    input: *const ndpress_input,
    output: *const ndpress_output,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { run(Task::decompress, task, input, output, out, err) }
}

/// Writes the input's tensors and metadata in the format of the option "format", or of the output's extension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_convert(
    task: *const ndpress_task,
    input: *const ndpress_input,
    output: *const ndpress_output,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { run(Task::convert, task, input, output, out, err) }
}

/// Writes an archive that restores the same as the input, and needs no base but those of "onto". It is the same base to
/// other archives as the input is. Nothing is rounded again, so a lossy tensor that was a difference may grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_rebase(
    task: *const ndpress_task,
    input: *const ndpress_input,
    output: *const ndpress_output,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { run(Task::rebase, task, input, output, out, err) }
}

/// Decodes all of the input, and checks every checksum that its format has. Damage is `NDPRESS_ERR_CORRUPT`, and so is
/// a file of a folder that seems meant to hold tensors, but cannot be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_verify(
    task: *const ndpress_task,
    input: *const ndpress_input,
    out: *mut *mut ndpress_report,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create_raw(out, err, || {
            let report = arg::handle(task, "task")?.task.verify(input_of(input, "input")?)?;
            Ok(Exposed::new(|kept| ndpress_report::new(&report, kept)).give())
        })
    }
}

/// Releases a task. Its reports do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_free(task: *mut ndpress_task) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(task) }
}

/// Removes the temporary files of this process's unfinished outputs, for a program that is about to die of a signal.
/// From then on, any call that would create or finish an output at a path waits for ever. This takes a lock, so call
/// it from a thread, not from a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_abandon_outputs() {
    abandon_outputs();
}
