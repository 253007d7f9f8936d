//! Contexts, and the gradient encodings that run on one.

use ndpress::{Array, Coder, Context, DType, Order, gradient};

use crate::array::share;
use crate::call::natives;
use crate::handle::Handle;
use crate::region::{Object, Region};
use crate::user_codec::UserCodec;
use crate::wire::{Fields, Record, record};

natives! {
    fn version(_) -> String {
        Ok(env!("CARGO_PKG_VERSION").to_owned())
    }

    fn context_new(_) -> Handle<Context> {
        Ok(Handle::new(Context::new()))
    }

    fn context_shared(_) -> Handle<Context> {
        Ok(Handle::new(Context::global().clone()))
    }

    fn context_set(_, context: Handle<Context>, key: String, value: String) -> () {
        Ok(context.set(&key, &value)?)
    }

    fn context_get(_, context: Handle<Context>, key: String) -> String {
        Ok(context.get(&key)?)
    }

    fn context_register(_, context: Handle<Context>, adapter: Object, about: Fields) -> () {
        Ok(context.register(UserCodec::new(adapter, about)?)?)
    }

    fn context_codec(_, context: Handle<Context>, name: String) -> Handle<Coder> {
        Ok(Handle::new(context.codec(&name)?))
    }

    fn context_codec_names(_, context: Handle<Context>) -> Record {
        Ok(record![context.codecs().iter().map(Coder::name).collect::<Vec<_>>()])
    }

    fn context_copy_array(env, context: Handle<Context>, array: Handle<Array>, dst: Region, order: Order) -> usize {
        dst.store_array(env, Some(&context), &array, order)
    }

    fn context_duplicate_array(_, context: Handle<Context>, array: Handle<Array>, order: Order) -> Array {
        Ok(context.duplicate_array(&array, order)?)
    }

    fn context_convert_array(_, context: Handle<Context>, array: Handle<Array>, dtype: DType) -> Array {
        Ok(context.convert_array(&array, dtype)?)
    }

    fn encode_threshold(
        _, context: Handle<Context>, source: Handle<Array>, threshold: f32, boundary: usize,
    ) -> Array {
        let boundary = (boundary < source.len()).then_some(boundary);
        Ok(gradient::encode_threshold(&context, &source, threshold, boundary)?)
    }

    fn encode_bitmap(_, context: Handle<Context>, source: Handle<Array>, threshold: f32) -> Record {
        let (message, steps) = gradient::encode_bitmap(&context, &source, threshold)?;
        Ok(record![share(message), steps])
    }

    fn add_message(_, context: Handle<Context>, message: Handle<Array>, target: Handle<Array>) -> () {
        Ok(gradient::add_message(&context, &message, &target)?)
    }
}
