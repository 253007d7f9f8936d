//! Readers.

use std::path::PathBuf;
use std::sync::{RwLock, RwLockReadGuard, TryLockError, TryLockResult};

use ndpress::format::{
    self, BaseUse, CodecInfo, Damage, Dependency, FormatInfo, MemberInfo, Slice, Statistics, TypeTotal,
};
use ndpress::{Array, Context, Input, Memory, Order, ReadOptions, Reader, TensorInfo};

use crate::array::share;
use crate::call::{Result, failure, natives};
use crate::convert::fit;
use crate::handle::Handle;
use crate::region::{Object, Region};
use crate::wire::{Fields, Record, put, record};

pub struct SharedReader(RwLock<Reader>);

impl SharedReader {
    pub fn get(&self) -> Result<RwLockReadGuard<'_, Reader>> {
        unless_busy(self.0.try_read(), "reader")
    }
}

/// Takes a lock without waiting, since its holder may be this very thread, below a callback.
pub fn unless_busy<T>(attempt: TryLockResult<T>, name: &str) -> Result<T> {
    attempt.map_err(|error| match error {
        TryLockError::WouldBlock => failure!(InvalidState, "the {name} is in the middle of another call"),
        TryLockError::Poisoned(_) => failure!(InvalidState, "the {name} was ended by an earlier failure"),
    })
}

put! {
    FormatInfo: |format| [format.name, format.extensions, format.writable, format.checksummed];
    CodecInfo: |codec| [codec.name, codec.kind, codec.options];
    MemberInfo: |it| [it.path, it.format, it.link, it.source_len, it.stored_len, it.mode.map(u64::from), it.metadata];
    TypeTotal: |it| [it.type_name, it.tensors, it.elements, it.byte_len];
    Statistics: |it| [it.min(), it.max(), it.mean(), it.rms(), it.zeros(), it.nans(), it.infinities()];
    Damage: |damage| [damage.tensor, damage.error.to_string()];
    TensorInfo: |it| [
        it.name, it.member, it.dtype, it.type_text, it.shape, it.strides, it.order, it.byte_len, it.stored_len,
        it.codec, it.notes, it.dependency,
    ];
    Dependency: |it| [it.base, it.tensor, it.same_len, it.difference_len];
    BaseUse: |it| [it.name, it.same_len, it.difference_len];
}

fn open(context: &Context, mut settings: Fields, listener: Object, input: Input) -> Result<Handle<SharedReader>> {
    let mut options = ReadOptions::new(context).with_progress(listener.into_observer());
    settings.pairs()?.iter().try_for_each(|(key, value)| options.set(key, value))?;
    settings.list(|it| Ok(options.add_base(&*base(it)?.get()?)?))?;
    Ok(Handle::new(SharedReader(RwLock::new(Reader::with_options(input, &options)?))))
}

pub fn base(fields: &mut Fields) -> Result<Handle<SharedReader>> {
    fields.handle("base")
}

fn slice(fields: &mut Fields) -> Result<Slice> {
    Ok(Slice { start: fields.size("start")?, count: fields.size("count")?, step: fit(fields.long(), "step")? })
}

natives! {
    fn formats(_) -> Record {
        Ok(record![format::formats()])
    }

    fn reader_of_path(
        _, context: Handle<Context>, settings: Fields, listener: Object, path: PathBuf,
    ) -> Handle<SharedReader> {
        open(&context, settings, listener, Input::path(path))
    }

    fn reader_of_memory(
        _, context: Handle<Context>, settings: Fields, listener: Object, bytes: Memory,
    ) -> Handle<SharedReader> {
        open(&context, settings, listener, Input::memory(bytes))
    }

    fn reader_of_source(
        _, context: Handle<Context>, settings: Fields, listener: Object, source: Object, len: i64,
    ) -> Handle<SharedReader> {
        open(&context, settings, listener, source.into_input(len))
    }

    fn reader_of_ranges(
        _, context: Handle<Context>, settings: Fields, listener: Object, ranges: Object, len: usize,
    ) -> Handle<SharedReader> {
        open(&context, settings, listener, ranges.into_remote_input(len))
    }

    fn reader_format(_, reader: Handle<SharedReader>) -> String {
        Ok(reader.get()?.format().to_owned())
    }

    fn reader_tensors(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.tensors()])
    }

    fn reader_primary_tensors(_, reader: Handle<SharedReader>) -> Record {
        let reader = reader.get()?;
        Ok(record![reader.primary_tensors().into_iter().map(|index| &reader.tensors()[index]).collect::<Vec<_>>()])
    }

    fn reader_unique_name(_, reader: Handle<SharedReader>, name: String) -> String {
        let reader = reader.get()?;
        Ok(reader.unique_name(reader.find(&name)?))
    }

    fn reader_bases(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.bases()])
    }

    fn reader_parameter_count(_, reader: Handle<SharedReader>) -> i64 {
        Ok(reader.get()?.parameter_count().try_into().unwrap_or(i64::MAX))
    }

    fn reader_totals(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.totals()])
    }

    fn reader_statistics(_, reader: Handle<SharedReader>, name: String) -> Record {
        Ok(record![reader.get()?.statistics(&name)?])
    }

    fn reader_check_shards(_, reader: Handle<SharedReader>) -> () {
        Ok(reader.get()?.check_shards()?)
    }

    fn reader_state(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.state()?.map(|state| state.to_json()).transpose()?])
    }

    fn reader_members(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.members()])
    }

    fn reader_metadata(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.metadata()])
    }

    fn reader_damage(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.damage()])
    }

    fn reader_warnings(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![reader.get()?.warnings()])
    }

    fn reader_find(_, reader: Handle<SharedReader>, name: String) -> Record {
        let reader = reader.get()?;
        Ok(record![reader.tensors()[reader.find(&name)?]])
    }

    fn reader_next(_, reader: Handle<SharedReader>) -> Record {
        let mut reader = unless_busy(reader.0.try_write(), "reader")?;
        let index = reader.next_tensor()?;
        Ok(record![index.map(|index| &reader.tensors()[index])])
    }

    fn reader_read(_, reader: Handle<SharedReader>, name: String, compressed: bool) -> Array {
        let reader = reader.get()?;
        Ok(if compressed { reader.read_compressed(&name) } else { reader.read(&name) }?)
    }

    fn reader_read_many(_, reader: Handle<SharedReader>, names: Fields) -> Record {
        let arrays = reader.get()?.read_many(&{ names }.list(Fields::text)?)?;
        Ok(record![arrays.into_iter().map(share).collect::<Vec<_>>()])
    }

    fn reader_read_many_into(env, reader: Handle<SharedReader>, names: Fields, dsts: Vec<Region>, order: Order) -> () {
        let reader = reader.get()?;
        let indices = { names }.list(|it| Ok(reader.find(&it.text()?)?))?;
        let lens = indices.iter().map(|&index| reader.tensors()[index].byte_len);
        Region::fill_all(env, dsts.into_iter().zip(lens).collect(), |dsts| {
            reader.read_many_into(indices.iter().copied().zip(dsts), order)
        })
    }

    fn reader_read_member(_, reader: Handle<SharedReader>, path: String) -> Memory {
        Ok(reader.get()?.read_member(&path)?)
    }

    fn reader_read_box(_, reader: Handle<SharedReader>, name: String, start: Vec<usize>, shape: Vec<usize>) -> Array {
        Ok(reader.get()?.read_box(&name, &start, &shape)?)
    }

    fn reader_read_slice(_, reader: Handle<SharedReader>, name: String, slices: Fields) -> Array {
        Ok(reader.get()?.read_slice(&name, &{ slices }.list(slice)?)?)
    }

    fn reader_read_into(env, reader: Handle<SharedReader>, name: String, dst: Region, order: Order) -> usize {
        let reader = reader.get()?;
        let index = reader.find(&name)?;
        dst.fill(env, |dst| reader.read_into(index, order, dst).map(|()| reader.tensors()[index].byte_len))
    }

    fn reader_read_box_into(
        env, reader: Handle<SharedReader>, name: String, start: Vec<usize>, shape: Vec<usize>, dst: Region,
        order: Order,
    ) -> usize {
        let reader = reader.get()?;
        let index = reader.find(&name)?;
        dst.fill(env, |dst| {
            reader.read_box_into(index, &start, &shape, order, dst)?;
            reader.tensors()[index].dtype.byte_len(&shape)
        })
    }
}
