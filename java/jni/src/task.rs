//! The tasks on whole files.

use std::collections::HashMap;

use ndpress::format::{self, Choice, Report};
use ndpress::{Coder, Context, Loss, TensorInfo};

use crate::call::{Result, natives};
use crate::handle::Handle;
use crate::reader::SharedReader;
use crate::region::Object;
use crate::wire::{Fields, Record, put, record};
use crate::writer::{SharedWriter, target};

put! {
    Report: |report| [
        report.input_len,
        report.output_len,
        report.tensors.iter().map(|tensor| &tensor.info).collect::<Vec<_>>(),
        report.tensors.iter().fold(Loss::default(), |loss, tensor| loss.merged(tensor.loss)),
        report.warnings,
        report.damage,
    ];
}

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
    fn task_compress(_, reader: Handle<SharedReader>, writer: Handle<SharedWriter>, choices: Fields) -> Record {
        let (reader, choose) = (reader.get()?, chooser(choices)?);
        Ok(record![format::compress(&reader, writer.take()?, choose)?])
    }

    fn task_convert(_, reader: Handle<SharedReader>, writer: Handle<SharedWriter>, choices: Fields) -> Record {
        let (reader, choose) = (reader.get()?, chooser(choices)?);
        Ok(record![format::convert(&reader, writer.take()?, choose)?])
    }

    fn task_decompress(
        _, reader: Handle<SharedReader>, context: Handle<Context>, fields: Fields, stream: Object,
    ) -> Record {
        let (output, options) = target(&context, fields, stream)?;
        Ok(record![format::decompress(&*reader.get()?, output, &options)?])
    }

    fn task_verify(_, reader: Handle<SharedReader>) -> Record {
        Ok(record![format::verify(&*reader.get()?)?])
    }
}
