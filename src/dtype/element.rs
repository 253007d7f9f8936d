//! The Rust types that arrays are made from and copied out to.

use half::{bf16, f16};

use super::DType;

mod sealed {
    pub trait Sealed: Sized {
        /// Reads one element from exactly its bytes, at any alignment.
        fn load(bytes: &[u8]) -> Self;
    }
}

/// A Rust type that has the layout of one [`DType`].
pub trait Element: sealed::Sealed + bytemuck::NoUninit + Send + Sync {
    /// The element type.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),+) => {$(
        impl sealed::Sealed for $rust {
            #[inline]
            fn load(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(bytes)
            }
        }
        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }
    )+};
}

elements!(
    i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64,
    u8 => UInt8, u16 => UInt16, u32 => UInt32, u64 => UInt64,
    f16 => Float16, bf16 => BFloat16, f32 => Float32, f64 => Float64,
    [f32; 2] => Complex64, [f64; 2] => Complex128
);

impl sealed::Sealed for bool {
    #[inline]
    fn load(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}
