//! A frame's header, and what it says.

use crate::array::{Order, shape};
use crate::codec::checksum::{self, CHECKSUM_BYTES};
use crate::codec::exact::bytes::{ByteReader, reserved};
use crate::codec::record::is_name;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::runtime::Runtime;

const MAGIC: &[u8; 4] = b"\x89NDF";

// The flags.
const COLUMN_MAJOR: u8 = 1;
const BIG_ENDIAN: u8 = 1 << 1;
const DELTA: u8 = 1 << 2;
const USER_CODEC: u8 = 1 << 3;
const CHECKSUM_FOLLOWS: u8 = 1 << 4;
const TYPE_TEXT: u8 = 1 << 5;
const KNOWN: u8 = COLUMN_MAJOR | BIG_ENDIAN | DELTA | USER_CODEC | CHECKSUM_FOLLOWS | TYPE_TEXT;

/// How the dense elements that go into a frame, and come out of it, lie in memory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameLayout {
    /// The element type, which has a fixed width.
    pub dtype: DType,
    /// The size of each dimension.
    pub shape: Vec<usize>,
    /// Which dimension is the fastest.
    pub order: Order,
    /// Whether each number has its highest byte first.
    pub big_endian: bool,
    /// What the elements are, if [`dtype`](Self::dtype) only gives the words of a type that ndpress does not interpret.
    /// It has the form of a tensor's [`type_text`](crate::TensorInfo::type_text).
    pub type_text: Option<String>,
}

impl FrameLayout {
    /// Row-major and little-endian elements.
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: shape.to_vec(), order: Order::C, big_endian: false, type_text: None }
    }

    /// Sets [`order`](Self::order).
    #[must_use]
    pub fn with_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Sets [`big_endian`](Self::big_endian).
    #[must_use]
    pub fn with_big_endian(self, big_endian: bool) -> Self {
        Self { big_endian, ..self }
    }

    /// Sets [`type_text`](Self::type_text).
    #[must_use]
    pub fn with_type_text(self, type_text: Option<&str>) -> Self {
        Self { type_text: type_text.map(str::to_owned), ..self }
    }

    /// The number of bytes in the elements.
    pub fn byte_len(&self) -> Result<usize> {
        shape::byte_count(&self.shape, self.dtype.width()?)
    }

    /// The dimensions, slowest first.
    pub(super) fn axes(&self) -> Vec<usize> {
        self.order.axes(self.shape.len())
    }

    /// The shape that the codec sees.
    pub(super) fn stored_shape(&self) -> Vec<usize> {
        self.axes().into_iter().map(|axis| self.shape[axis]).collect()
    }
}

/// What a frame says of itself.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameInfo {
    /// The elements that it decodes to.
    pub layout: FrameLayout,
    /// The codec's name, in upper case.
    pub codec: String,
    /// Whether the codec comes with ndpress.
    pub built_in: bool,
    /// Whether decoding needs the base that it was made against.
    pub is_delta: bool,
}

impl FrameInfo {
    /// Reads the header of a whole frame, and decodes nothing. A damaged header is refused, and so is a frame
    /// that is cut short or too long.
    pub fn read(frame: &[u8]) -> Result<Self> {
        Ok(Frame::open(frame)?.info)
    }

    /// The header for a payload of `payload_len` bytes. Its own length depends on `payload_bound`, and not on that.
    pub(super) fn header(&self, checksum_follows: bool, payload_len: usize, payload_bound: usize) -> Vec<u8> {
        let flags = [
            (self.layout.order == Order::F, COLUMN_MAJOR),
            (self.layout.big_endian, BIG_ENDIAN),
            (self.is_delta, DELTA),
            (!self.built_in, USER_CODEC),
            (checksum_follows, CHECKSUM_FOLLOWS),
            (self.layout.type_text.is_some(), TYPE_TEXT),
        ];
        let flags = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
        let mut header = MAGIC.to_vec();
        header.extend([flags, self.layout.dtype.code() as u8, self.codec.len() as u8]);
        header.extend(self.codec.as_bytes());
        header.push(self.layout.shape.len() as u8);
        for &size in &self.layout.shape {
            put_size(&mut header, size, size);
        }
        if let Some(text) = &self.layout.type_text {
            put_size(&mut header, text.len(), text.len());
            header.extend(text.as_bytes());
        }
        put_size(&mut header, payload_len, payload_bound);
        header.extend(crc32fast::hash(&header).to_le_bytes());
        header
    }
}

/// A frame whose header and length are sound.
pub(super) struct Frame<'a> {
    pub info: FrameInfo,
    payload: &'a [u8],
    /// `None` if the payload has checksums of its own.
    checksum: Option<&'a [u8]>,
}

impl<'a> Frame<'a> {
    pub fn open(frame: &'a [u8]) -> Result<Self> {
        let starts_right = frame.iter().zip(MAGIC).all(|(found, wanted)| found == wanted);
        ensure!(starts_right, Corrupt, "the bytes are not an ndpress frame");
        Self::parse(frame).map_err(|error| error.within("the frame"))
    }

    fn parse(frame: &'a [u8]) -> Result<Self> {
        let mut input = ByteReader(frame);
        input.bytes(MAGIC.len())?;
        let flags = input.byte()?;
        let dtype = input.byte()?;
        let name = input.byte().and_then(|len| input.bytes(len.into()))?;
        let rank = input.byte()?;
        let shape = (0..rank).map(|_| read_size(&mut input)).collect::<Result<_>>()?;
        let type_text = (flags & TYPE_TEXT != 0).then(|| read_size(&mut input).and_then(|len| input.bytes(len)));
        let type_text = type_text.transpose()?;
        let payload_len = read_size(&mut input)?;
        // The checksum comes before any meaning, so that damage is not taken for a later format.
        let header = &frame[..frame.len() - input.0.len()];
        let is_sound = checksum::is_sound(Runtime::solo(), header, input.bytes(CHECKSUM_BYTES)?)?;
        ensure!(is_sound, Corrupt, "its header is damaged: its checksum does not match");

        if flags & !KNOWN != 0 {
            return Err(reserved("the flags", flags));
        }
        ensure!(is_name(name), Corrupt, "its codec has no valid name");
        let type_text = type_text.map(|text| String::from_utf8(text.to_vec())).transpose();
        let layout = FrameLayout {
            dtype: DType::from_code(dtype.into())?,
            shape,
            order: if flags & COLUMN_MAJOR == 0 { Order::C } else { Order::F },
            big_endian: flags & BIG_ENDIAN != 0,
            type_text: type_text.map_err(|_| error!(Corrupt, "the name of its type is not UTF-8"))?,
        };
        layout.byte_len()?;
        let codec = String::from_utf8_lossy(name).into_owned();
        let info = FrameInfo { layout, codec, built_in: flags & USER_CODEC == 0, is_delta: flags & DELTA != 0 };

        let payload = input.bytes(payload_len)?;
        let checksum = (flags & CHECKSUM_FOLLOWS != 0).then(|| input.bytes(CHECKSUM_BYTES)).transpose()?;
        ensure!(input.0.is_empty(), Corrupt, "it is too long: {} bytes follow its end", input.0.len());
        Ok(Self { info, payload, checksum })
    }

    /// The payload, once its checksum is found to match.
    pub fn payload(&self, runtime: &Runtime) -> Result<&'a [u8]> {
        if let Some(stored) = self.checksum {
            let is_sound = checksum::is_sound(runtime, self.payload, stored)?;
            ensure!(is_sound, Corrupt, "the frame is damaged: its checksum does not match");
        }
        Ok(self.payload)
    }
}

/// Appends `size` as a varint that is as long as that of `most`.
fn put_size(header: &mut Vec<u8>, mut size: usize, mut most: usize) {
    while most >= 0x80 {
        header.push(size as u8 | 0x80);
        size >>= 7;
        most >>= 7;
    }
    header.push(size as u8);
}

/// Reads a varint of up to 63 bits.
fn read_size(input: &mut ByteReader<'_>) -> Result<usize> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = input.byte()?;
        size |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return usize::try_from(size).map_err(|_| error!(Limit, "the size {size} overflows an address"));
        }
    }
    Err(error!(Corrupt, "its header is damaged: a size takes more than 9 bytes"))
}
