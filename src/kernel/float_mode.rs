//! Shields the kernels from the host's floating-point mode.
//!
//! Audio and machine-learning hosts often flush subnormals to zero, and threads inherit that. It
//! would change what the lossy codecs write.

/// Runs `work` with round to nearest even and with subnormals, then restores the thread's mode.
pub(crate) fn with_default<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(register::Word);
    impl Drop for Restore {
        fn drop(&mut self) {
            register::set(self.0);
        }
    }
    // Not inlined, so that no float operation moves across the change of mode.
    #[inline(never)]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    let host = register::get();
    let _restore = (host & register::CONTROL != register::DEFAULT).then(|| {
        register::set(register::DEFAULT);
        Restore(host)
    });
    run(work)
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub(super) type Word = u32;
    /// MXCSR without its sticky exception flags.
    pub(super) const CONTROL: Word = !0x3F;
    pub(super) const DEFAULT: Word = 0x1F80;

    pub(super) fn get() -> Word {
        let mut word = 0;
        // SAFETY: stores MXCSR in a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub(super) fn set(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or the one that the host called us with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub(super) type Word = u64;
    pub(super) const CONTROL: Word = !0;
    pub(super) const DEFAULT: Word = 0;

    pub(super) fn get() -> Word {
        let word;
        // SAFETY: reads FPCR.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub(super) fn set(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or the one that the host called us with.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// Other architectures keep the host's mode.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub(super) type Word = u32;
    pub(super) const CONTROL: Word = !0;
    pub(super) const DEFAULT: Word = 0;

    pub(super) fn get() -> Word {
        DEFAULT
    }

    pub(super) fn set(_: Word) {}
}
