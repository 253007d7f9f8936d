//! Deltas and frames.

use ndpress::{Array, Coder, Context, DType, FrameInfo, FrameLayout, Memory, Order, hdf5};

use crate::call::{Result, failure, natives};
use crate::handle::Handle;
use crate::region::Region;
use crate::wire::{Record, record};

/// The bytes of a region that a call reads while it writes `dst`.
fn input(env: &mut jni::Env<'_>, region: Region, dst: &Region) -> Result<Memory> {
    region.refuse_overlap(dst)?;
    region.into_memory(env)
}

/// Lets `update` change the start of `dst`, which is where `base` lies.
fn update(
    env: &mut jni::Env<'_>,
    base: &Region,
    dst: Region,
    update: impl FnOnce(&mut [u8]) -> ndpress::Result<()>,
) -> Result<usize> {
    let (room, len) = (dst.len(), base.len());
    if room < len {
        return Err(failure!(TooSmall, "the destination holds {room} bytes, but the base in it has {len}"));
    }
    dst.fill(env, |dst| update(&mut dst[..len]).map(|()| len))
}

natives! {
    fn codec_takes_base(_, codec: Handle<Coder>) -> bool {
        Ok(codec.takes_base())
    }

    fn codec_encode_delta(
        env, codec: Handle<Coder>, base: Region, src: Region, dst: Region, dtype: DType, shape: Vec<usize>,
    ) -> usize {
        let (base, src) = (input(env, base, &dst)?, input(env, src, &dst)?);
        dst.fill(env, |dst| codec.encode_delta(dtype, &shape, &base, &src, dst))
    }

    fn codec_decode_delta(
        env, codec: Handle<Coder>, base: Region, src: Region, dst: Region, dtype: DType, shape: Vec<usize>,
    ) -> usize {
        let src = input(env, src, &dst)?;
        if base.shares_start_with(&dst) {
            return update(env, &base, dst, |elements| codec.decode_delta_in_place(dtype, &shape, &src, elements));
        }
        let base = input(env, base, &dst)?;
        dst.fill(env, |dst| codec.decode_delta(dtype, &shape, &base, &src, dst).map(|()| base.len()))
    }

    fn codec_hdf5_parameters(_, codec: Handle<Coder>) -> Record {
        Ok(record![hdf5::parameters(&codec)?.map(u64::from).as_slice()])
    }

    fn frame_of_array(_, codec: Handle<Coder>, array: Handle<Array>, base: Option<Handle<Array>>) -> Memory {
        Ok(codec.to_frame(&array, base.as_deref())?)
    }

    fn frame_to_array(_, context: Handle<Context>, frame: Memory, base: Option<Handle<Array>>) -> Array {
        Ok(context.from_frame(&frame, base.as_deref())?)
    }

    fn frame_info(_, frame: Memory) -> Record {
        let FrameInfo { layout, codec, built_in, is_delta, .. } = FrameInfo::read(&frame)?;
        Ok(record![
            layout.dtype, layout.shape, layout.order, layout.big_endian, layout.byte_len()?, codec, built_in, is_delta,
            layout.type_text,
        ])
    }

    fn frame_bound(_, codec: Handle<Coder>, dtype: DType, order: Order, shape: Vec<usize>) -> usize {
        Ok(codec.frame_bound(&FrameLayout::new(dtype, &shape).with_order(order))?)
    }

    fn frame_encode(
        env, codec: Handle<Coder>, base: Option<Region>, src: Region, dst: Region, dtype: DType, order: Order,
        big_endian: bool, shape: Vec<usize>,
    ) -> usize {
        let layout = FrameLayout::new(dtype, &shape).with_order(order).with_big_endian(big_endian);
        let base = base.map(|base| input(env, base, &dst)).transpose()?;
        let src = input(env, src, &dst)?;
        dst.fill(env, |dst| codec.encode_frame(&layout, base.as_deref(), &src, dst))
    }

    fn frame_decode(env, context: Handle<Context>, base: Option<Region>, frame: Region, dst: Region) -> usize {
        let frame = input(env, frame, &dst)?;
        if let Some(base) = base.as_ref().filter(|base| base.shares_start_with(&dst)) {
            return update(env, base, dst, |elements| context.decode_frame_in_place(&frame, elements).map(drop));
        }
        let base = base.map(|base| input(env, base, &dst)).transpose()?;
        dst.fill(env, |dst| context.decode_frame(base.as_deref(), &frame, dst)?.layout.byte_len())
    }
}
