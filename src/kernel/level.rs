//! Which SIMD instructions the kernels may use.

use crate::error::{Result, error};

/// A set of instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isa {
    Scalar,
    /// With BMI1, BMI2, F16C, FMA, LZCNT and POPCNT.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// `Avx2`, GFNI, and AVX-512 F, BW, CD, DQ, VL, VBMI, VBMI2, BITALG and VPOPCNTDQ: Ice Lake, Zen 4 and later.
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// An [`Isa`] that this CPU has. Only detection makes one, so it justifies a call to a kernel of that set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Level(Isa);

impl Level {
    pub(crate) const SCALAR: Self = Self(Isa::Scalar);

    /// The levels of this CPU, lowest first.
    pub(crate) fn available() -> Vec<Self> {
        let mut levels = vec![Self::SCALAR];
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
            }
            if has!("avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "popcnt") {
                levels.push(Self(Isa::Avx2));
                if has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
                    && has!("avx512vbmi", "avx512vbmi2", "avx512bitalg", "avx512vpopcntdq", "gfni")
                {
                    levels.push(Self(Isa::Avx512));
                }
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            levels.push(Self(Isa::Neon));
        }
        levels
    }

    pub(crate) fn best() -> Self {
        Self::available().pop().unwrap_or(Self::SCALAR)
    }

    /// The highest level of this CPU that the context's `cpu` value allows.
    pub(crate) fn at_most(name: &str) -> Result<Self> {
        let allowed: &[&str] = match name.to_ascii_lowercase().as_str() {
            "auto" => return Ok(Self::best()),
            "scalar" => &[],
            "avx2" => &["avx2"],
            "avx512" => &["avx2", "avx512"],
            "neon" => &["neon"],
            _ => {
                return Err(error!(InvalidArgument, "cpu is {name:?}, but must be auto, scalar, avx2, avx512 or neon"));
            }
        };
        Ok(Self::available().into_iter().rfind(|level| allowed.contains(&level.name())).unwrap_or(Self::SCALAR))
    }

    #[inline]
    pub(crate) fn isa(self) -> Isa {
        self.0
    }

    pub(crate) fn name(self) -> &'static str {
        match self.0 {
            Isa::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => "avx512",
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => "neon",
        }
    }
}
