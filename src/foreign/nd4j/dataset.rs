//! `DataSet.save`: a byte of flags, then the arrays that it names.

use std::io::{Seek, SeekFrom};

use super::encoder::{self, Container};
use super::scan::{locate_with, with_rest};
use super::stream;
use crate::error::{Result, ensure};
use crate::foreign::contents::{Contents, Located};
use crate::foreign::handler::Handler;
use crate::foreign::probe::Probe;
use crate::io::Sink;
use crate::tensor::TensorInfo;

pub(crate) const HANDLER: Handler = Handler {
    sniff: |head| head.split_first().is_some_and(|(&flags, rest)| is_known(flags) && stream::sniff(rest)),
    encoder: Some(|sink, options| {
        let mut sink = sink.seekable()?;
        sink.put(&[0])?;
        Ok(encoder::new(stream::WIRE, DataSet { sink, flags: 0 }, options))
    }),
    writer_options: &["era"],
    ..Handler::new("dataset", scan)
};

/// The flag of each of the [names](DataSet::NAMES).
const FLAGS: [u8; 4] = [FEATURES, LABELS, 8, 16];
const FEATURES: u8 = 1;
const LABELS: u8 = 2;
const LABELS_ARE_FEATURES: u8 = 4;
/// These two follow the arrays, as serialized Java objects.
const METADATA: u8 = 32;
const LABEL_NAMES: u8 = 64;

fn is_known(flags: u8) -> bool {
    flags < 2 * LABEL_NAMES
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let &Probe { source, context, .. } = probe;
    let [flags] = source.cursor(0)?.array()?;
    ensure!(is_known(flags), Corrupt, "the DataSet starts with the unknown flags {flags}");
    let (mut tensors, mut end) = (Vec::<Located>::new(), 1);
    for (&name, flag) in DataSet::NAMES.iter().zip(FLAGS) {
        if flags & flag != 0 {
            let (located, next) = locate_with(stream::locate, name, source, end, context)?;
            tensors.push(located.within(&probe.budget)?);
            end = next;
        } else if let (LABELS, true, [features]) = (flag, flags & LABELS_ARE_FEATURES != 0, &tensors[..]) {
            let info = TensorInfo { name: name.to_owned(), ..features.info.clone() };
            tensors.push(Located { info, body: features.body.clone() });
        }
    }
    let after = match (flags & METADATA != 0, flags & LABEL_NAMES != 0) {
        (false, false) => "the last array",
        (true, false) => "the last array, with the examples' metadata",
        (false, true) => "the last array, with the labels' names",
        (true, true) => "the last array, with the examples' metadata and the labels' names",
    };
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
