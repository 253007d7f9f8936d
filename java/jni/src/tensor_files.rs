//! The tasks on a reader and a writer that are open.

use std::collections::HashMap;

use ndpress::format::{self, Choice};
use ndpress::{Coder, Context, TensorInfo};

use crate::call::{Result, natives};
use crate::handle::Handle;
use crate::reader::SharedReader;
use crate::region::Object;
use crate::wire::{Fields, Record, record};
use crate::writer::{SharedWriter, target};

/// Java has chosen for each tensor that is known at the start. Any other is kept exactly.
fn chooser(mut choices: Fields) -> Result<impl FnMut(&TensorInfo) -> Choice> {
    let choices = choices.list(|it| {
        let (place, is_wanted) = ((it.text()?, it.text()?), it.flag());
        let codec = it.option(|it| it.handle::<Coder>("codec"))?;
        let choice = codec.map_or(Choice::Keep, |codec| Choice::Codec(Coder::clone(&codec)));
        Ok((place, if is_wanted { choice } else { Choice::Skip }))
    })?;
    let choices: HashMap<_, _> = choices.into_iter().collect();
    Ok(move |tensor: &TensorInfo| {
        choices.get(&(tensor.member.clone(), tensor.name.clone())).cloned().unwrap_or(Choice::Keep)
    })
}

natives! {
    fn files_compress(_, reader: Handle<SharedReader>, writer: Handle<SharedWriter>, choices: Fields) -> Record {
        let (reader, choose) = (reader.get()?, chooser(choices)?);
        Ok(record![format::compress(&reader, writer.take()?, choose)?])
    }

    fn files_convert(_, reader: Handle<SharedReader>, writer: Handle<SharedWriter>, choices: Fields) -> Record {
        let (reader, choose) = (reader.get()?, chooser(choices)?);
        Ok(record![format::convert(&reader, writer.take()?, choose)?])
    }

    fn files_decompress(
        _, reader: Handle<SharedReader>, context: Handle<Context>, fields: Fields, stream: Object,
    ) -> Record {
        let (output, options) = target(&context, fields, stream)?;
        Ok(record![format::decompress(&*reader.get()?, output, &options)?])
    }

    fn files_verify(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![format::verify(&*reader.get()?)?])
    }
}
