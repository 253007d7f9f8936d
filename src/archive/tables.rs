//! The catalog's parts as the FlatBuffers tables of `schemas/archive.fbs`, and back.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use flatbuffers::{FlatBufferBuilder, Follow, ForwardsUOffset, Vector, Verifiable, VerifierOptions, WIPOffset};

use super::header::{DEFAULT_CODEC, Form, TensorHeader};
use super::member::{Member, MemberKind};
use super::storage::{BaseTensor, Referent, Storage};
use crate::array::{CodecKind, Layout, Order};
use crate::codec::record::is_name;
use crate::dtype::DType;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::io::Attributes;
use crate::io::zip::ZipEntry;
use crate::limits::{MAX_RANK, MAX_TABLE_BYTES};
use crate::tensor::{CodecInfo, Grid, TensorInfo, check_name};

pub(super) use crate::generated::archive::ndpress::archive as table;

/// Reading, writing and running, for the owner, the group and others. No set-id bit is ever stored or restored.
const PERMISSION_BITS: u32 = 0o777;
const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// The bits of a tensor's `features`.
const SAME: u64 = 1;
const DIFFERENCE: u64 = 2;

type Builder<'a> = FlatBufferBuilder<'a>;
pub(super) type Pairs<'a> = Vector<'a, ForwardsUOffset<table::Pair<'a>>>;

/// Makes a buffer whose root is the table that `build` adds.
pub(super) fn to_bytes<'a, T>(build: impl FnOnce(&mut Builder<'a>) -> WIPOffset<T>) -> Vec<u8> {
    let mut builder = Builder::with_capacity(256);
    let root = build(&mut builder);
    builder.finish_minimal(root);
    builder.finished_data().to_vec()
}

/// Verifies a buffer. Its parts may not be shared so much that reading it costs far more than its size.
pub(super) fn root<'a, T: Follow<'a> + Verifiable + 'a>(bytes: &'a [u8]) -> Result<T::Inner> {
    ensure!(
        bytes.len() <= MAX_TABLE_BYTES,
        Limit,
        "a table has {} bytes, but at most {MAX_TABLE_BYTES} are supported",
        bytes.len()
    );
    let options = VerifierOptions {
        max_tables: bytes.len(),
        max_apparent_size: bytes.len().saturating_mul(8),
        ..Default::default()
    };
    flatbuffers::root_with_opts::<T>(&options, bytes).map_err(|_| error!(Corrupt, "a table is malformed"))
}

pub(super) fn add_pairs<'a>(builder: &mut Builder<'a>, pairs: &[(String, String)]) -> Option<WIPOffset<Pairs<'a>>> {
    let mut add = |(key, value): &(String, String)| {
        let (key, value) = (Some(builder.create_string(key)), Some(builder.create_string(value)));
        table::Pair::create(builder, &table::PairArgs { key, value })
    };
    let pairs: Vec<_> = pairs.iter().map(&mut add).collect();
    (!pairs.is_empty()).then(|| builder.create_vector(&pairs))
}

pub(super) fn pairs(pairs: Option<Pairs<'_>>) -> Vec<(String, String)> {
    // Flattening the option compiles to a harmless look at a missing vector's bytes, which valgrind reports.
    let Some(pairs) = pairs else { return Vec::new() };
    pairs.iter().map(|pair| (pair.key().to_owned(), pair.value().to_owned())).collect()
}

fn add_text<'a>(builder: &mut Builder<'a>, text: &str) -> Option<WIPOffset<&'a str>> {
    (!text.is_empty()).then(|| builder.create_string(text))
}

fn add_sizes<'a>(builder: &mut Builder<'a>, sizes: &[usize]) -> Option<WIPOffset<Vector<'a, u64>>> {
    (!sizes.is_empty()).then(|| builder.create_vector_from_iter(sizes.iter().map(|&size| size as u64)))
}

fn sizes(sizes: Option<Vector<'_, u64>>) -> Vec<usize> {
    // One size too many is enough for the rank to be refused.
    sizes.into_iter().flatten().take(MAX_RANK + 1).map(|size| usize::try_from(size).unwrap_or(usize::MAX)).collect()
}

pub(super) fn add_member<'a>(builder: &mut Builder<'a>, member: &Member) -> WIPOffset<table::Member<'a>> {
    let modified = member.attributes.modified.map(since_1970);
    let arguments = table::MemberArgs {
        mode: member.attributes.mode.map(|mode| (mode & PERMISSION_BITS) as u16),
        modified: modified.map(|(seconds, _)| seconds),
        modified_nanos: modified.map_or(0, |(_, nanos)| nanos),
        link: member.link.as_deref().and_then(|target| add_text(builder, target)),
        kind: member.kind,
        path: add_text(builder, &member.path),
        format: member.format.as_deref().and_then(|format| add_text(builder, format)),
        executable: member.executable,
        comment: (!member.comment.is_empty()).then(|| builder.create_vector(&member.comment)),
        zip_alignment: member.zip_alignment.unwrap_or(0),
    };
    table::Member::create(builder, &arguments)
}

pub(super) fn member(stored: table::Member<'_>) -> Result<Member> {
    let (kind, path) = (stored.kind(), stored.path().unwrap_or_default());
    ensure!(
        MemberKind::ENUM_VALUES.contains(&kind),
        Unsupported,
        "the member {path:?} is of kind {}, and needs a newer ndpress",
        kind.0
    );
    Member::check_path(path)?;
    let comment = stored.comment().map_or_else(Vec::new, |comment| comment.bytes().to_vec());
    if let Some(target) = stored.link() {
        let in_folder = kind == MemberKind::File && !path.is_empty();
        let stays_inside = in_folder && Member::link_stays_inside(target, path.matches('/').count());
        ensure!(stays_inside, Corrupt, "the link {path:?} leads to {target:?}, which is not inside the folder");
    }
    let attributes = Attributes {
        mode: stored.mode().map(|mode| u32::from(mode) & PERMISSION_BITS),
        group: None,
        modified: stored.modified().and_then(|seconds| time_at(seconds, stored.modified_nanos())),
    };
    Ok(Member {
        attributes,
        link: stored.link().map(str::to_owned),
        kind,
        path: path.to_owned(),
        format: stored.format().map(str::to_owned),
        executable: stored.executable(),
        comment,
        zip_alignment: Some(stored.zip_alignment()).filter(|&alignment| alignment != 0),
    })
}

/// Whole seconds, which are negative for an earlier time, and the nanoseconds after them.
fn since_1970(time: SystemTime) -> (i64, u32) {
    let nanos = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    (nanos.div_euclid(NANOS_PER_SECOND) as i64, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
}

/// `None` for a time that this system cannot hold.
fn time_at(seconds: i64, nanos: u32) -> Option<SystemTime> {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let time = if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
    time?.checked_add(Duration::from_nanos(nanos.into()))
}

pub(super) fn add_entry<'a>(builder: &mut Builder<'a>, entry: &ZipEntry) -> WIPOffset<table::ZipEntry<'a>> {
    let &ZipEntry { size, deflated, modified: (date, time), mode, .. } = entry;
    let name = Some(builder.create_string(&entry.name));
    table::ZipEntry::create(builder, &table::ZipEntryArgs { name, size, deflated, date, time, mode })
}

pub(super) fn entry(stored: table::ZipEntry<'_>) -> ZipEntry {
    let (name, modified) = (stored.name().to_owned(), (stored.date(), stored.time()));
    ZipEntry { name, size: stored.size(), deflated: stored.deflated(), modified, mode: stored.mode() }
}

/// A tensor in blocks as release 0.1 can read it, which takes only whole bits for an element.
pub(super) fn as_bytes(info: &TensorInfo) -> TensorInfo {
    TensorInfo { shape: vec![info.byte_len], strides: vec![1], axes: vec![0], bits: 8, ..info.clone() }
}

/// Undoes [`as_bytes`].
fn with_element_shape(info: TensorInfo, shape: &[usize]) -> Result<TensorInfo> {
    ensure!(info.dtype == DType::Opaque && info.bits == 8, Corrupt, "it is in blocks, but not stored as bytes");
    let TensorInfo { shape, order, strides, axes, bits, .. } = TensorInfo::in_blocks("", String::new(), shape, 0)?;
    Ok(TensorInfo { shape, order, strides, axes, bits, ..info })
}

pub(super) fn add_tensor<'a>(builder: &mut Builder<'a>, header: &TensorHeader) -> WIPOffset<table::Tensor<'a>> {
    let in_blocks = header.info.is_in_blocks();
    let (info, codec) = (if in_blocks { &as_bytes(&header.info) } else { &header.info }, header.info.codec.as_ref());
    let element_shape = header.info.shape.iter().map(|&size| size as u64);
    let usual_strides =
        Layout::dense_along(&info.shape, &info.axes, info.order).is_ok_and(|dense| dense.strides() == info.strides);
    let usual_axes = info.axes == info.order.axes(info.shape.len());
    let arguments = table::TensorArgs {
        name: Some(builder.create_string(&info.name)),
        shape: add_sizes(builder, &info.shape),
        element_shape: in_blocks.then(|| builder.create_vector_from_iter(element_shape)),
        dtype: info.dtype.code() as u8,
        form: header.form,
        fortran: info.order == Order::F,
        segment: header.grid.cell().and_then(|cell| add_sizes(builder, cell)),
        codec: codec.filter(|codec| codec.name != DEFAULT_CODEC).and_then(|codec| add_text(builder, &codec.name)),
        user_codec: codec.is_some_and(|codec| !codec.built_in),
        lossy: info.is_lossy(),
        options: codec.and_then(|codec| add_pairs(builder, &codec.options)),
        axes: (!usual_axes).then(|| builder.create_vector_from_iter(info.axes.iter().map(|&axis| axis as u8))),
        strides: (!usual_strides)
            .then(|| builder.create_vector_from_iter(info.strides.iter().map(|&stride| stride as i64))),
        byte_len: if info.dtype.size().is_none() { info.byte_len as u64 } else { 0 },
        bits: if info.dtype == DType::Opaque { info.bits } else { 0 },
        type_text: info.type_text.as_deref().and_then(|text| add_text(builder, text)),
        notes: add_pairs(builder, &info.notes),
        unlisted: !info.listed,
        ..add_storage(builder, &header.storage)
    };
    table::Tensor::create(builder, &arguments)
}

/// The fields that say where a tensor's elements are.
fn add_storage<'a>(builder: &mut Builder<'a>, storage: &Storage) -> table::TensorArgs<'a> {
    let mut fields = table::TensorArgs { earlier: storage.earlier().unwrap_or(0), ..Default::default() };
    match storage {
        Storage::Own => {}
        Storage::Same { view, .. } => {
            fields.features = SAME;
            fields.view = view.as_ref().map(|view| {
                let strides = builder.create_vector_from_iter(view.strides().iter().map(|&stride| stride as i64));
                table::View::create(builder, &table::ViewArgs { offset: view.offset() as u64, strides: Some(strides) })
            });
        }
        Storage::Difference(referent) => {
            fields.features = DIFFERENCE;
            if let Referent::InBase(BaseTensor { base, name }) = referent {
                fields.base = add_text(builder, base);
                fields.base_tensor = name.as_deref().map(|name| builder.create_string(name));
            }
        }
    }
    fields
}

fn storage(stored: table::Tensor<'_>, info: &TensorInfo) -> Result<Storage> {
    let view = |view: table::View<'_>| {
        ensure!(stored.form() == Form::Apart, Corrupt, "it is a view, but has bytes in its file");
        let strides = view.strides().into_iter().flatten().take(MAX_RANK + 1).map(|stride| stride as isize);
        let offset = usize::try_from(view.offset()).unwrap_or(usize::MAX);
        Layout::new(&info.shape, &strides.collect::<Vec<_>>(), offset, info.order)
    };
    Ok(match (stored.features(), stored.earlier()) {
        (SAME, earlier) => Storage::Same { earlier, view: stored.view().map(view).transpose()? },
        (DIFFERENCE, 0) => {
            let (base, name) = (stored.base().unwrap_or_default(), stored.base_tensor());
            check_name(base)?;
            Storage::Difference(Referent::InBase(BaseTensor { base: base.to_owned(), name: name.map(str::to_owned) }))
        }
        (DIFFERENCE, earlier) => Storage::Difference(Referent::Earlier(earlier)),
        _ => Storage::Own,
    })
}

pub(super) fn tensor(stored: table::Tensor<'_>) -> Result<TensorHeader> {
    describe(stored).map_err(|error| {
        let error = if error.kind() == ErrorKind::InvalidArgument { error!(Corrupt, "{error}") } else { error };
        error.within(format_args!("tensor {:?}", stored.name()))
    })
}

fn describe(stored: table::Tensor<'_>) -> Result<TensorHeader> {
    let (name, shape, form) = (stored.name(), sizes(stored.shape()), stored.form());
    let order = if stored.fortran() { Order::F } else { Order::C };
    let axes = stored
        .axes()
        .map_or_else(|| order.axes(shape.len()), |axes| axes.iter().take(MAX_RANK + 1).map(usize::from).collect());
    let layout = Layout::dense_along(&shape, &axes, order)?;
    let dtype = DType::from_code(stored.dtype().into()).ok();
    let unknown = match (stored.features(), dtype) {
        (0 | SAME | DIFFERENCE, None) => Some(format!("element type {}", stored.dtype())),
        (0 | SAME | DIFFERENCE, Some(_)) => form.variant_name().is_none().then(|| format!("form {}", form.0)),
        (features, _) => Some(format!("features {features:#x}")),
    };
    let byte_len = isize::try_from(stored.byte_len()).map_err(|_| error!(Corrupt, "its length overflows"))? as usize;
    let mut info = match dtype {
        Some(DType::Utf8) => TensorInfo::sized(name, DType::Utf8, &layout, 0, byte_len)?,
        Some(DType::Opaque) | None => {
            TensorInfo::opaque(name, stored.type_text().unwrap_or_default().to_owned(), stored.bits(), &shape, order)?
        }
        Some(dtype) => TensorInfo::laid_out(name, dtype, &layout)?,
    };
    let strides =
        stored.strides().map(|strides| strides.iter().take(MAX_RANK + 1).map(|stride| stride as isize).collect());
    info.strides = strides.unwrap_or_else(|| layout.strides().to_vec());
    (info.axes, info.notes, info.stored_len) = (axes, pairs(stored.notes()), 0);
    info.listed = !stored.unlisted();
    let codec = stored.codec().unwrap_or(DEFAULT_CODEC);
    ensure!(is_name(codec.as_bytes()), Corrupt, "{codec:?} is not a codec's name");
    info.codec = Some(CodecInfo {
        name: codec.to_owned(),
        built_in: !stored.user_codec(),
        kind: if stored.lossy() { CodecKind::Lossy } else { CodecKind::Lossless },
        options: pairs(stored.options()),
    });
    let coded_shape = info.coded().1;
    let has_offsets = info.dtype != DType::Utf8 || byte_len / size_of::<u64>() > info.count();
    ensure!(has_offsets, Corrupt, "its length does not match its shape");
    if unknown.is_some() {
        // Its own may mean something else, and a listing has one stride for each dimension.
        info.strides = layout.strides().to_vec();
        return Ok(TensorHeader { info, form, grid: Grid::whole(coded_shape), storage: Storage::Own, unknown });
    }
    ensure!(info.strides.len() == shape.len(), Corrupt, "its strides do not match its shape");
    ensure!(info.dtype != DType::Opaque || info.byte_len == byte_len, Corrupt, "its length does not match its shape");
    if stored.element_shape().is_some() {
        info = with_element_shape(info, &sizes(stored.element_shape()))?;
    }
    let grid = match stored.segment() {
        Some(cell) => Grid::tiles(coded_shape, &sizes(Some(cell)))?,
        None => Grid::whole(coded_shape),
    };
    ensure!(form != Form::Payload || grid.len() == 1, Corrupt, "it is one payload, but has several segments");
    let storage = storage(stored, &info)?;
    let is_difference = matches!(storage, Storage::Difference(_));
    ensure!(form != Form::Payload || !is_difference, Corrupt, "it is one payload, but also a difference");
    ensure!(info.byte_len > 0 || !is_difference, Corrupt, "it is a difference, but has no elements");
    Ok(TensorHeader { info, form, grid, storage, unknown })
}
