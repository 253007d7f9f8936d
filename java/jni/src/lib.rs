//! The native methods of `io.ndpress.Native`: convert the arguments, call safe Rust, convert the result.
//!
//! Java never holds a pointer to a Rust object, only a number from the table in `handle`.

mod array;
mod call;
mod callback;
mod codec;
mod context;
mod convert;
mod frame;
mod graph;
mod handle;
mod reader;
mod region;
mod task;
mod tensor_files;
mod user_codec;
mod wire;
mod writer;

use std::ffi::c_void;

use jni::{JavaVM, sys};

/// Binds the native methods. The JVM checks each signature against Java's, and reports one that differs.
///
/// # Safety
/// Only the JVM calls this, as it loads the library.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub unsafe extern "system" fn JNI_OnLoad(vm: *mut sys::JavaVM, _: *mut c_void) -> sys::jint {
    let methods = [
        array::methods(),
        codec::methods(),
        context::methods(),
        frame::methods(),
        graph::methods(),
        handle::methods(),
        reader::methods(),
        region::methods(),
        task::methods(),
        tensor_files::methods(),
        writer::methods(),
    ];
    // SAFETY: the JVM passes itself.
    let vm = unsafe { JavaVM::from_raw(vm) };
    let bound = vm.with_local_frame(4, |env| call::register(env, methods.iter().flatten()));
    if bound.is_ok() { sys::JNI_VERSION_1_8 } else { sys::JNI_ERR }
}
