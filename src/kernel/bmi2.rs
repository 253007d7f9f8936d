//! The instructions that gather and scatter the bits of a word.

use super::Level;

/// Proof that the CPU has BMI2's `pext` and `pdep`, and that they are fast.
#[derive(Clone, Copy)]
pub(crate) struct Bmi2(());

#[cfg(target_arch = "x86_64")]
impl Bmi2 {
    pub fn at(level: Level) -> Option<Self> {
        use std::arch::x86_64::__cpuid;
        use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

        /// AMD's CPUs before Zen 3 run them in microcode, a bit at a time. No other maker has these families.
        const SLOW_FAMILIES: std::ops::Range<u32> = 0x15..0x19;
        /// 0 until it is known. Asking is slow in a virtual machine.
        static FAMILY: AtomicU32 = AtomicU32::new(0);
        if FAMILY.load(Relaxed) == 0 {
            let signature = __cpuid(1).eax;
            FAMILY.store((signature >> 8 & 0xF) + (signature >> 20 & 0xFF), Relaxed);
        }
        (level != Level::SCALAR && !SLOW_FAMILIES.contains(&FAMILY.load(Relaxed))).then_some(Self(()))
    }

    /// The bits of `word` under `mask`, side by side.
    #[inline(always)]
    pub fn extract(self, word: u64, mask: u64) -> u64 {
        // SAFETY: every level above the scalar one has BMI2.
        unsafe { std::arch::x86_64::_pext_u64(word, mask) }
    }

    /// Spreads the low `bits` over the places that `mask` has set.
    #[inline(always)]
    pub fn deposit(self, bits: u64, mask: u64) -> u64 {
        // SAFETY: every level above the scalar one has BMI2.
        unsafe { std::arch::x86_64::_pdep_u64(bits, mask) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Bmi2 {
    pub fn at(_: Level) -> Option<Self> {
        None
    }

    pub fn extract(self, _: u64, _: u64) -> u64 {
        unreachable!("only x86 has BMI2")
    }

    pub fn deposit(self, _: u64, _: u64) -> u64 {
        unreachable!("only x86 has BMI2")
    }
}
