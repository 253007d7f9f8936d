//! Java's `Memory`: bytes off the heap, which are used in place, or in a primitive array, which are copied.
#![allow(unsafe_code)]

use std::ptr;

use bytemuck::{PodCastError, cast_slice_mut, try_cast_slice};
use jni::objects::{JByteBuffer, JObject, JObjectArray, JPrimitiveArray};
use jni::refs::Global;
use jni::{Env, jni_sig, jni_str};
use ndpress::{Array, Context, Memory, Pinned};

use crate::call::{Result, failure, natives};
use crate::convert::{byte_array, fit, from_java, non_null, to_java};
use crate::handle::Handle;

/// The local references that the work on one region of a list takes, at most.
const LOCALS: usize = 8;

pub struct Region {
    /// The primitive array, or else what keeps the bytes valid.
    base: Global<JObject<'static>>,
    /// JNI's letter for the array's elements, or 0 off the heap.
    element: u8,
    /// The index in the array, or the address.
    start: i64,
    len: usize,
    writable: bool,
}

/// Evaluates `$body` with `$array` bound to the region's primitive array, whose elements are `$element`.
macro_rules! with_array {
    ($region:ident, $env:ident, |$array:ident: $element:ident| $body:expr) => {
        with_array!($region, $env, $array, $element, $body; b'B' i8, b'S' i16, b'I' i32, b'J' i64, b'F' f32, b'D' f64)
    };
    ($region:ident, $env:ident, $array:ident, $element:ident, $body:expr; $($letter:literal $type:ty),+) => {
        match $region.element {
            $($letter => {
                type $element = $type;
                let $array = $env.new_cast_local_ref::<JPrimitiveArray<$type>>(&$region.base)?;
                $body
            })+
            other => unreachable!("no array has the letter {other}"),
        }
    };
}

impl Region {
    fn read(env: &mut Env<'_>, memory: &JObject<'_>, name: &'static str) -> Result<Self> {
        non_null(memory, name)?;
        let base = env.get_field(memory, jni_str!("base"), jni_sig!("Ljava/lang/Object;"))?.l()?;
        Ok(Self {
            base: env.new_global_ref(base)?,
            element: env.get_field(memory, jni_str!("element"), jni_sig!("C"))?.c()? as u8,
            start: env.get_field(memory, jni_str!("start"), jni_sig!("J"))?.j()?,
            len: fit(env.get_field(memory, jni_str!("length"), jni_sig!("J"))?.j()?, name)?,
            writable: env.get_field(memory, jni_str!("writable"), jni_sig!("Z"))?.z()?,
        })
    }

    fn is_on_heap(&self) -> bool {
        self.element != 0
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether both are off the heap, and start at the same address.
    pub fn shares_start_with(&self, other: &Self) -> bool {
        !self.is_on_heap() && !other.is_on_heap() && self.start == other.start
    }

    pub fn refuse_overlap(&self, other: &Self) -> Result<()> {
        if other.is_on_heap() { Ok(()) } else { self.refuse_overlap_at(other.start as usize, other.len) }
    }

    fn refuse_overlap_with(&self, bytes: &[u8]) -> Result<()> {
        self.refuse_overlap_at(bytes.as_ptr().addr(), bytes.len())
    }

    fn refuse_overlap_at(&self, address: usize, len: usize) -> Result<()> {
        let start = self.start as usize;
        if !self.is_on_heap() && start.max(address) < start.saturating_add(self.len).min(address.saturating_add(len)) {
            return Err(failure!(InvalidArgument, "the source and the destination overlap"));
        }
        Ok(())
    }

    fn require_writable(&self) -> Result<()> {
        if self.writable { Ok(()) } else { Err(failure!(InvalidArgument, "the destination is read-only")) }
    }

    /// The bytes: borrowed if they are off the heap, and otherwise a copy.
    pub fn into_memory(self, env: &mut Env<'_>) -> Result<Memory> {
        if !self.is_on_heap() {
            let start = ptr::with_exposed_provenance_mut(self.start as usize);
            // SAFETY: `Memory` describes a part of the direct buffer `base`, or else its maker vouched for it.
            return Ok(unsafe { Memory::from_raw_parts(start, self.len, self.writable, self.base) });
        }
        let mut copy = Memory::zeroed(self.len)?;
        let bytes = copy.as_mut_slice()?;
        with_array!(self, env, |array: T| array.get_region(env, self.start as i32, cast_slice_mut::<_, T>(bytes))?);
        Ok(copy)
    }

    /// Lets `fill` write the start of the region and say how many bytes that were.
    pub fn fill(self, env: &mut Env<'_>, fill: impl FnOnce(&mut [u8]) -> ndpress::Result<usize>) -> Result<usize> {
        self.require_writable()?;
        if !self.is_on_heap() {
            return Ok(fill(self.into_memory(env)?.as_mut_slice()?)?);
        }
        let mut staged = Memory::zeroed(self.len)?;
        let written = fill(staged.as_mut_slice()?)?;
        self.store(env, &staged[..written])
    }

    /// Lets `fill` write so many bytes to the start of each region. It is given less where a region is too short.
    pub fn fill_all(
        env: &mut Env<'_>,
        regions: Vec<(Self, usize)>,
        fill: impl FnOnce(Vec<&mut [u8]>) -> ndpress::Result<()>,
    ) -> Result<()> {
        let regions: Vec<_> = regions.into_iter().map(|(it, len)| Self { len: it.len.min(len), ..it }).collect();
        regions.iter().try_for_each(Self::require_writable)?;
        let mut off_heap: Vec<_> = regions.iter().filter(|it| !it.is_on_heap() && it.len > 0).collect();
        off_heap.sort_unstable_by_key(|region| region.start);
        if off_heap.windows(2).any(|pair| pair[0].refuse_overlap(pair[1]).is_err()) {
            return Err(failure!(InvalidArgument, "two destinations overlap"));
        }
        let mut targets = Vec::new();
        for region in regions {
            targets.push(if region.is_on_heap() {
                (Memory::zeroed(region.len)?, Some(region))
            } else {
                (region.into_memory(env)?, None)
            });
        }
        fill(targets.iter_mut().map(|(memory, _)| memory.as_mut_slice()).collect::<ndpress::Result<_>>()?)?;
        for (staged, on_heap) in targets {
            if let Some(region) = on_heap {
                env.with_local_frame(LOCALS, |env| region.store(env, &staged))?;
            }
        }
        Ok(())
    }

    /// Copies `bytes` to the start of the region.
    pub fn store(self, env: &mut Env<'_>, bytes: &[u8]) -> Result<usize> {
        self.require_writable()?;
        self.refuse_overlap_with(bytes)?;
        let (have, need) = (self.len, bytes.len());
        if have < need {
            return Err(failure!(TooSmall, "the destination holds {have} bytes, but {need} are needed"));
        }
        if !self.is_on_heap() {
            return self.fill(env, |dst| {
                dst[..need].copy_from_slice(bytes);
                Ok(need)
            });
        }
        with_array!(self, env, |array: T| match try_cast_slice::<_, T>(bytes) {
            Ok(elements) => array.set_region(env, self.start as i32, elements)?,
            Err(PodCastError::TargetAlignmentGreaterAndInputNotAligned) => {
                array.set_region(env, self.start as i32, bytemuck::cast_slice(&Memory::copy_of(bytes)?))?;
            }
            Err(_) => return Err(failure!(Internal, "{need} bytes are not whole elements")),
        });
        Ok(need)
    }

    /// Copies the elements of `array` to the start of the region, with no copy between where that can be.
    ///
    /// With a `context`, its threads copy to memory off the heap.
    pub fn store_array(
        self,
        env: &mut Env<'_>,
        context: Option<&Context>,
        array: &Array,
        order: ndpress::Order,
    ) -> Result<usize> {
        if self.is_on_heap() {
            return array.with_bytes(order, |bytes| self.store(env, bytes))?;
        }
        match array.compressed() {
            Some(compressed) => self.refuse_overlap_with(compressed.payload())?,
            None => array.buffer().to_array().with_bytes(order, |bytes| self.refuse_overlap_with(bytes))??,
        }
        self.fill(env, |dst| {
            match context {
                Some(context) => context.copy_array(array, order, dst)?,
                None => array.copy_to(order, dst)?,
            }
            array.byte_len()
        })
    }
}

/// A reference that a native method passes on.
pub struct Object(pub Global<JObject<'static>>);

from_java! {
    Region: JObject<'a>, "Lio/ndpress/Memory;", |env, raw, name| Region::read(env, &raw, name);
    Option<Region>: JObject<'a>, "Lio/ndpress/Memory;", |env, raw, name| {
        (!raw.is_null()).then(|| Region::read(env, &raw, name)).transpose()
    };
    Vec<Region>: JObjectArray<'a>, "[Lio/ndpress/Memory;", |env, raw, name| {
        let read = |env: &mut Env<'_>, index| {
            let memory = raw.get_element(env, index)?;
            Region::read(env, &memory, name)
        };
        (0..raw.len(env)?).map(|index| env.with_local_frame(LOCALS, |env| read(env, index))).collect()
    };
    Memory: JObject<'a>, "Lio/ndpress/Memory;", |env, raw, name| Region::read(env, &raw, name)?.into_memory(env);
    Object: JObject<'a>, "Ljava/lang/Object;", |env, raw, _| Ok(Object(env.new_global_ref(raw)?));
}

to_java! {
    Memory: jni::objects::JByteArray<'a>, "[B", |env, bytes| byte_array(env, &bytes);
    Handed: JByteBuffer<'a>, "Ljava/nio/ByteBuffer;", |env, handed| handed.into_buffer(env);
}

/// A part of pinned memory that goes to Java as a direct buffer.
pub struct Handed {
    pin: Handle<Pinned>,
    offset: usize,
    len: usize,
}

impl Handed {
    fn into_buffer<'a>(self, env: &mut Env<'a>) -> Result<JByteBuffer<'a>> {
        let Self { pin, offset, len } = self;
        assert!(offset.checked_add(len).is_some_and(|end| end <= pin.byte_len()) && i32::try_from(len).is_ok());
        // SAFETY: the range lies in the pinned memory, and Java keeps the pin until the buffer is unreachable.
        Ok(unsafe { env.new_direct_byte_buffer(pin.as_ptr().wrapping_add(offset), len) }?)
    }
}

natives! {
    fn address(env, buffer: Object) -> usize {
        let buffer = env.new_cast_local_ref::<JByteBuffer>(&buffer.0)?;
        // An empty buffer may have no address.
        if env.get_direct_buffer_capacity(&buffer)? == 0 {
            return Ok(0);
        }
        Ok(env.get_direct_buffer_address(&buffer)?.expose_provenance())
    }

    fn pin(_, array: Handle<Array>) -> Handle<Pinned> {
        Ok(Handle::new(array.pin()?))
    }

    fn pin_dense(_, array: Handle<Array>) -> Handle<Pinned> {
        if !array.layout().is_dense(array.order()) {
            return Err(failure!(InvalidState, "the elements are not dense in the array's order; duplicate it first"));
        }
        Ok(Handle::new(array.pin()?))
    }

    fn pinned_address(_, pin: Handle<Pinned>) -> usize {
        Ok(pin.first_element().expose_provenance())
    }

    fn pinned_buffer(_, pin: Handle<Pinned>, offset: usize, len: usize) -> Handed {
        Ok(Handed { pin, offset, len })
    }
}
