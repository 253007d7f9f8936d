//! Writers.

use std::sync::Mutex;

use ndpress::format::State;
use ndpress::{Array, Coder, Context, DType, Memory, Order, Output, WriteOptions, Writer};

use crate::call::{Failure, Result, failure, natives};
use crate::handle::Handle;
use crate::reader::{base, unless_busy};
use crate::region::Object;
use crate::wire::Fields;

/// Empty once the writer is finished.
pub struct SharedWriter(Mutex<Option<Writer>>);

impl SharedWriter {
    fn with<T>(&self, call: impl FnOnce(&mut Writer) -> ndpress::Result<T>) -> Result<T> {
        Ok(call(unless_busy(self.0.try_lock(), "writer")?.as_mut().ok_or_else(finished)?)?)
    }

    pub fn take(&self) -> Result<Writer> {
        unless_busy(self.0.try_lock(), "writer")?.take().ok_or_else(finished)
    }
}

fn finished() -> Failure {
    failure!(InvalidState, "the writer is finished")
}

/// Where to write, and how: the path or else the stream, then the options and the bases.
pub fn target(context: &Context, mut fields: Fields, stream: Object) -> Result<(Output, WriteOptions)> {
    let output = fields.option(Fields::path)?.map_or_else(|| Output::stream(stream), Output::path);
    let mut options = WriteOptions::new(context);
    fields.pairs()?.iter().try_for_each(|(key, value)| options.set(key, value))?;
    fields.list(|it| Ok(options.add_base(&*base(it)?.get()?)?))?;
    Ok((output, options))
}

natives! {
    fn writer_new(
        _, context: Handle<Context>, fields: Fields, stream: Object, listener: Object,
    ) -> Handle<SharedWriter> {
        let (output, options) = target(&context, fields, stream)?;
        let writer = Writer::with_options(output, &options.with_progress(listener.into_observer()))?;
        Ok(Handle::new(SharedWriter(Mutex::new(Some(writer)))))
    }

    fn writer_format(_, writer: Handle<SharedWriter>) -> String {
        writer.with(|writer| Ok(writer.format().to_owned()))
    }

    fn writer_contains(_, writer: Handle<SharedWriter>, name: String) -> bool {
        writer.with(|writer| Ok(writer.contains(&name)))
    }

    fn writer_set_codec(_, writer: Handle<SharedWriter>, codec: Option<Handle<Coder>>) -> () {
        writer.with(|writer| writer.set_codec(codec.as_deref()))
    }

    fn writer_set_tile(_, writer: Handle<SharedWriter>, shape: Vec<usize>) -> () {
        writer.with(|writer| writer.set_tile((!shape.is_empty()).then_some(&shape)))
    }

    fn writer_set_metadata(_, writer: Handle<SharedWriter>, key: String, value: String) -> () {
        writer.with(|writer| writer.set_metadata(&key, &value))
    }

    fn writer_set_state(_, writer: Handle<SharedWriter>, json: String) -> () {
        writer.with(|writer| writer.set_state(&State::from_json(&json)?))
    }

    fn writer_write(_, writer: Handle<SharedWriter>, name: String, array: Handle<Array>) -> () {
        writer.with(|writer| writer.write(&name, &array))
    }

    fn writer_write_many(_, writer: Handle<SharedWriter>, tensors: Fields) -> () {
        let tensors = { tensors }.list(|it| Ok((it.text()?, it.handle::<Array>("array")?)))?;
        let tensors: Vec<_> = tensors.iter().map(|(name, array)| (name.as_str(), &**array)).collect();
        writer.with(|writer| writer.write_many(&tensors))
    }

    fn writer_begin(
        _, writer: Handle<SharedWriter>, name: String, dtype: DType, order: Order, shape: Vec<usize>,
    ) -> () {
        writer.with(|writer| writer.begin(&name, dtype, &shape, order))
    }

    fn writer_write_piece(_, writer: Handle<SharedWriter>, elements: Memory) -> () {
        writer.with(|writer| writer.write_piece(&elements))
    }

    fn writer_end(_, writer: Handle<SharedWriter>) -> () {
        writer.with(Writer::end)
    }

    fn writer_flush(_, writer: Handle<SharedWriter>) -> () {
        writer.with(Writer::flush)
    }

    fn writer_finish(_, writer: Handle<SharedWriter>) -> () {
        // Finishing uses the writer up, so a mistake that can be mended is refused first.
        writer.with(|writer| writer.check_finish())?;
        Ok(writer.take()?.finish().map(drop)?)
    }
}
