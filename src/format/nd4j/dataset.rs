//! `DataSet.save`: a byte of flags, then the arrays that it names.

use std::io::{Seek, SeekFrom};

use super::encoder::{self, Container};
use super::{locate_with, stream, with_rest};
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::format::TensorInfo;
use crate::format::flat::{Contents, Located};
use crate::format::handler::Handler;
use crate::format::io::{Sink, Source};

pub(in crate::format) const HANDLER: Handler = Handler {
    name: "dataset",
    extensions: &[],
    sniff: |head| head.split_first().is_some_and(|(&flags, rest)| is_known(flags) && stream::sniff(rest)),
    confirm: |_| true,
    one_pass: false,
    scan,
    encoder: Some(|sink, options| {
        let mut sink = sink.seekable()?;
        sink.put(&[0])?;
        Ok(encoder::new(stream::WIRE, DataSet { sink, flags: 0 }, options))
    }),
};

/// The flag of each of the [names](DataSet::NAMES).
const FLAGS: [u8; 4] = [FEATURES, LABELS, 8, 16];
const FEATURES: u8 = 1;
const LABELS: u8 = 2;
const LABELS_ARE_FEATURES: u8 = 4;
/// Serialized Java objects follow the arrays.
const METADATA: u8 = 32;

fn is_known(flags: u8) -> bool {
    flags < 2 * METADATA
}

fn scan(source: &Source, context: &Context) -> Result<Contents> {
    let [flags] = source.cursor(0)?.array()?;
    ensure!(is_known(flags), Corrupt, "the DataSet starts with the unknown flags {flags}");
    let (mut tensors, mut end) = (Vec::<Located>::new(), 1);
    for (&name, flag) in DataSet::NAMES.iter().zip(FLAGS) {
        if flags & flag != 0 {
            let (located, next) = locate_with(stream::locate, name, source, end, context)?;
            tensors.push(located);
            end = next;
        } else if let (LABELS, true, [features]) = (flag, flags & LABELS_ARE_FEATURES != 0, &tensors[..]) {
            let info = TensorInfo { name: name.to_owned(), ..features.info.clone() };
            tensors.push(Located { info, body: features.body.clone() });
        }
    }
    let after = if flags & METADATA == 0 { "the last array" } else { "the last array, with the examples' metadata" };
    Ok(with_rest(Contents::of(source, tensors), source, end, after))
}

struct DataSet {
    sink: Sink,
    flags: u8,
}

impl Container for DataSet {
    const NAMES: &[&str] = &["features", "labels", "featuresMask", "labelsMask"];

    fn start(&mut self, place: usize, len: usize) -> Result<()> {
        self.flags |= FLAGS[place];
        self.sink.expect(len)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.put(bytes)
    }

    fn finish(mut self) -> Result<Sink> {
        self.sink.seek(SeekFrom::Start(0))?;
        self.sink.put(&[self.flags])?;
        Ok(self.sink)
    }
}
