//! The tasks of the command, from an input to an output.

use std::path::PathBuf;

use jni::Env;
use jni::objects::{JByteArray, JObject};
use jni::{jni_sig, jni_str};
use ndpress::format::{Diff, Report, Task, TensorDiff, TensorReport};
use ndpress::{Coder, Context, Input, Memory, Output};

use crate::call::{Result, failure, natives};
use crate::convert::{FromJava, fit, from_java, non_null};
use crate::handle::Handle;
use crate::reader::base;
use crate::region::Object;
use crate::wire::{Fields, Record, put, record};

put! {
    TensorDiff: |it| [it.name, it.change.name(), it.first, it.second, it.changed_elements, it.loss];
    Diff: |diff| [diff.tensors, diff.unchanged, diff.warnings];
    TensorReport: |tensor| [tensor.info, tensor.loss, tensor.rounded];
    Report: |it| [
        it.input_len, it.output_len, it.input_format, it.removed_input, it.tensors, it.loss(), it.warnings, it.damage,
        it.bases, it.shared_len,
    ];
}

from_java! {
    Input: JObject<'a>, "Lio/ndpress/Task$Input;", |env, raw, name| {
        if let Some(path) = path_in(env, &raw, name)? {
            return Ok(Input::path(path));
        }
        let memory = env.get_field(&raw, jni_str!("memory"), jni_sig!("Lio/ndpress/Memory;"))?.l()?;
        if !memory.is_null() {
            return Ok(Input::memory(Memory::from_java(env, memory, name)?));
        }
        let len = env.get_field(&raw, jni_str!("length"), jni_sig!("J"))?.j()?;
        let ranges = env.get_field(&raw, jni_str!("ranges"), jni_sig!("Ljava/lang/Object;"))?.l()?;
        if !ranges.is_null() {
            return Ok(Object::from_java(env, ranges, name)?.into_remote_input(fit(len, "length")?));
        }
        let source = env.get_field(&raw, jni_str!("source"), jni_sig!("Ljava/lang/Object;"))?.l()?;
        Ok(Object::from_java(env, source, name)?.into_input(len))
    };
    Output: JObject<'a>, "Lio/ndpress/Task$Output;", |env, raw, name| {
        if let Some(path) = path_in(env, &raw, name)? {
            return Ok(Output::path(path));
        }
        let stream = env.get_field(&raw, jni_str!("stream"), jni_sig!("Ljava/lang/Object;"))?.l()?;
        Ok(Output::stream(Object::from_java(env, stream, name)?))
    };
}

/// The path of a `Task.Input` or a `Task.Output`, if it is one.
fn path_in(env: &mut Env<'_>, holder: &JObject<'_>, name: &'static str) -> Result<Option<PathBuf>> {
    non_null(holder, name)?;
    let path = env.get_field(holder, jni_str!("path"), jni_sig!("[B"))?.l()?;
    if path.is_null() {
        return Ok(None);
    }
    let path = env.cast_local::<JByteArray>(path)?;
    PathBuf::from_java(env, path, name).map(Some)
}

// The ordinals of `Task.Setting`.
const OPTION: i64 = 0;
const CODEC: i64 = 1;
const RULE: i64 = 2;
const PROTECT: i64 = 3;
const BASE: i64 = 4;
const ONTO: i64 = 5;

fn task(context: &Context, mut settings: Fields, listener: Object) -> Result<Task> {
    let mut task = Task::new(context).with_progress(listener.into_observer());
    settings.list(|it| {
        match it.long() {
            OPTION => task.set(&it.text()?, &it.text()?)?,
            CODEC => task.set_codec(&*it.handle::<Coder>("codec")?),
            RULE => task.add_rule(&it.text()?, &*it.handle::<Coder>("codec")?),
            PROTECT => task.protect(it.path()?),
            BASE => task.add_base(&*base(it)?.get()?)?,
            ONTO => task.add_onto(&*base(it)?.get()?)?,
            other => return Err(failure!(Internal, "Java sent the setting {other}")),
        }
        Ok(())
    })?;
    Ok(task)
}

natives! {
    fn task_check_option(_, context: Handle<Context>, key: String, value: String) -> () {
        Ok(Task::new(&context).set(&key, &value)?)
    }

    fn task_compress(
        _, context: Handle<Context>, settings: Fields, listener: Object, input: Input, output: Output,
    ) -> Record {
        Ok(record![task(&context, settings, listener)?.compress(input, output)?])
    }

    fn task_decompress(
        _, context: Handle<Context>, settings: Fields, listener: Object, input: Input, output: Output,
    ) -> Record {
        Ok(record![task(&context, settings, listener)?.decompress(input, output)?])
    }

    fn task_convert(
        _, context: Handle<Context>, settings: Fields, listener: Object, input: Input, output: Output,
    ) -> Record {
        Ok(record![task(&context, settings, listener)?.convert(input, output)?])
    }

    fn task_rebase(
        _, context: Handle<Context>, settings: Fields, listener: Object, input: Input, output: Output,
    ) -> Record {
        Ok(record![task(&context, settings, listener)?.rebase(input, output)?])
    }

    fn task_diff(_, context: Handle<Context>, settings: Fields, listener: Object, first: Input, second: Input) -> Record {
        Ok(record![task(&context, settings, listener)?.diff(first, second)?])
    }

    fn task_verify(_, context: Handle<Context>, settings: Fields, listener: Object, input: Input) -> Record {
        Ok(record![task(&context, settings, listener)?.verify(input)?])
    }
}
