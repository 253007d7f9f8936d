//! Codecs, compressed arrays and their descriptors.

use ndpress::{Array, CodecKind, Coder, Compressed, Context, DType, Descriptor, Layout, Memory, OptionInfo, Order};

use crate::array::borrow;
use crate::call::{Result, failure, natives};
use crate::handle::Handle;
use crate::region::Region;
use crate::wire::{Fields, Record, put, record};

put! {
    OptionInfo: |option| [option.key, option.default, option.help];
    Descriptor: |it| [
        it.codec, it.kind, it.built_in, it.options, it.dtype, it.count, it.element_size, it.original_len,
        it.compressed_len,
    ];
}

fn descriptor(mut fields: Fields) -> Result<Descriptor> {
    let mut it = Descriptor::new("NOOP", CodecKind::Lossless, DType::UInt8, 0, 0)?;
    (it.codec, it.kind, it.built_in) = (fields.text()?, fields.kind(), fields.flag());
    (it.options, it.dtype) = (fields.pairs()?, fields.option(Fields::dtype)?);
    (it.count, it.element_size) = (fields.size("count")?, fields.size("elementSize")?);
    (it.original_len, it.compressed_len) = (fields.size("originalLength")?, fields.size("compressedLength")?);
    Ok(it)
}

fn compressed(array: &Array) -> Result<Compressed> {
    array.compressed().ok_or_else(|| failure!(InvalidState, "the array is not compressed"))
}

natives! {
    fn codec_info(_, codec: Handle<Coder>) -> Record {
        let accepted: Vec<_> = DType::ALL.iter().filter(|&&dtype| codec.accepts(dtype)).collect();
        Ok(record![
            codec.name(), codec.kind(), codec.is_built_in(), codec.summary(), codec.options(), accepted,
            codec.settings(),
        ])
    }

    fn codec_with(_, codec: Handle<Coder>, key: String, value: String) -> Handle<Coder> {
        Ok(Handle::new(Coder::clone(&codec).with(&key, &value)?))
    }

    fn codec_get(_, codec: Handle<Coder>, key: String) -> Record {
        Ok(record![codec.get(&key)?])
    }

    fn codec_bound(_, codec: Handle<Coder>, dtype: DType, shape: Vec<usize>) -> usize {
        Ok(codec.bound(dtype, &shape)?)
    }

    fn codec_encode(env, codec: Handle<Coder>, src: Region, dst: Region, dtype: DType, shape: Vec<usize>) -> usize {
        src.refuse_overlap(&dst)?;
        let src = src.into_memory(env)?;
        dst.fill(env, |dst| codec.encode(dtype, &shape, &src, dst))
    }

    fn codec_decode(env, codec: Handle<Coder>, src: Region, dst: Region, dtype: DType, shape: Vec<usize>) -> usize {
        src.refuse_overlap(&dst)?;
        let src = src.into_memory(env)?;
        dst.fill(env, |dst| codec.decode(dtype, &shape, &src, dst).and_then(|()| dtype.byte_len(&shape)))
    }

    fn codec_compress(_, codec: Handle<Coder>, array: Handle<Array>) -> Array {
        Ok(codec.compress(&array)?)
    }

    fn codec_compress_in_place(_, codec: Handle<Coder>, array: Handle<Array>) -> () {
        Ok(codec.compress_in_place(&array)?)
    }

    fn decompress(_, array: Handle<Array>, dtype: DType) -> Array {
        Ok(array.decompress_to(dtype)?)
    }

    fn decompress_in_place(_, arrays: Vec<Handle<Array>>) -> () {
        Ok(Array::auto_decompress(&borrow(&arrays))?)
    }

    fn descriptor_of(_, array: Handle<Array>) -> Record {
        Ok(record![array.compressed().as_ref().map(Compressed::descriptor)])
    }

    fn descriptor_to_bytes(_, fields: Fields, with_type: bool) -> Vec<u8> {
        Ok(descriptor(fields)?.to_bytes(with_type)?)
    }

    fn descriptor_from_bytes(_, bytes: Memory) -> Record {
        Ok(record![Descriptor::from_bytes(&bytes)?])
    }

    fn descriptor_custom_frame(_, fields: Fields) -> Vec<u8> {
        Ok(descriptor(fields)?.custom_frame()?)
    }

    fn descriptor_strip_custom_frame(_, fields: Fields, payload: Memory) -> Record {
        let mut descriptor = descriptor(fields)?;
        descriptor.strip_custom_frame(&payload)?;
        Ok(record![descriptor])
    }

    fn payload(_, array: Handle<Array>) -> Memory {
        Ok(Memory::from_owner(compressed(&array)?))
    }

    fn payload_to(env, array: Handle<Array>, dst: Region) -> usize {
        dst.store(env, compressed(&array)?.payload())
    }

    fn from_payload(
        _, context: Handle<Context>, fields: Fields, payload: Memory, order: Order, shape: Vec<usize>,
    ) -> Array {
        let (descriptor, layout) = (descriptor(fields)?, Layout::dense(&shape, order)?);
        if layout.len() != descriptor.count {
            let (have, need) = (layout.len(), descriptor.count);
            return Err(failure!(InvalidArgument, "the shape {shape:?} has {have} elements, but the payload {need}"));
        }
        Ok(Array::new(context.compressed_buffer(&descriptor, payload)?, layout)?)
    }
}
