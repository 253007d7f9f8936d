//! Modes, owners and descriptors on Unix.
#![allow(unsafe_code, reason = "the standard library has no checked close, no fork handler and no descriptor's flags")]

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};

use once_cell::race::OnceBox;

pub(in crate::io) struct Owner {
    pub user: u32,
    pub group: u32,
}

impl Owner {
    pub(in crate::io) fn of(metadata: &Metadata) -> Option<Self> {
        Some(Self { user: metadata.uid(), group: metadata.gid() })
    }
}

/// The same for all names of one file, and for no other file that exists at the same time.
pub(in crate::io) fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

pub(in crate::io) fn mode(permissions: &Permissions) -> u32 {
    permissions.mode() & 0o7777
}

pub(in crate::io) fn with_mode(_: Permissions, mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

pub(in crate::io) fn options_with_mode(mode: u32) -> OpenOptions {
    File::options().mode(mode).clone()
}

pub(in crate::io) fn create_folder(path: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().mode(mode).create(path)
}

pub(in crate::io) fn open_folder(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_DIRECTORY).open(path)
}

pub(in crate::io) fn give_away(file: &File, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
    std::os::unix::fs::fchown(file, user, group)
}

pub(in crate::io) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// Reserves the blocks of `range`, and leaves the file's length. Returns whether it did. It does only on ext4: on
/// other file systems it is not known to pay, and on Btrfs it would turn compression off.
#[cfg(target_os = "linux")]
pub(in crate::io) fn reserve(file: &File, range: Range<u64>) -> bool {
    let (Ok(start), Ok(len)) = (libc::off_t::try_from(range.start), libc::off_t::try_from(range.end - range.start))
    else {
        return false;
    };
    // SAFETY: zeros are a valid `statfs`, which the first call fills, and the descriptor is open.
    unsafe {
        let mut found: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &raw mut found) == 0
            && i128::from(found.f_type) == i128::from(libc::EXT4_SUPER_MAGIC)
            && libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, start, len) == 0
    }
}

#[cfg(not(target_os = "linux"))]
pub(in crate::io) fn reserve(_: &File, _: Range<u64>) -> bool {
    false
}

/// Closes a file. NFS and others report here what they could not write.
pub(in crate::io) fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor was the file's own, and is closed once.
    if unsafe { libc::close(file.into_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether a descriptor of this process appends. It is an error if it cannot write.
pub(in crate::io) fn descriptor_appends(descriptor: RawFd) -> io::Result<bool> {
    // SAFETY: the call only asks, and takes any number.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
    if flags < 0 || flags & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(io::Error::other("the descriptor is not open for writing"));
    }
    Ok(flags & libc::O_APPEND != 0)
}

/// A list of descriptors that takes no lock, since a fork can come at any time. Slots are reused, and never freed.
struct Slot {
    descriptor: AtomicI32,
    next: OnceBox<Slot>,
}

const VACANT: RawFd = -1;
static FIRST_SLOT: Slot = Slot::vacant();

impl Slot {
    const fn vacant() -> Self {
        Self { descriptor: AtomicI32::new(VACANT), next: OnceBox::new() }
    }
}

/// While this lives, a forked child closes its copy of a file at once, and so cannot keep the file's lock alive.
///
/// It must be dropped before the file is closed. A child must neither use nor drop either.
pub(in crate::io) struct ClosedInChildren(&'static Slot);

impl ClosedInChildren {
    pub(in crate::io) fn new(file: &File) -> Self {
        static HANDLER_SET: AtomicBool = AtomicBool::new(false);
        if !HANDLER_SET.swap(true, SeqCst) {
            // SAFETY: the handler uses only atomics and `close`, which a child may. Without it, children merely
            // keep their copies.
            unsafe { libc::pthread_atfork(None, None, Some(close_all)) };
        }
        let mut slot = &FIRST_SLOT;
        while slot.descriptor.compare_exchange(VACANT, file.as_raw_fd(), SeqCst, SeqCst).is_err() {
            slot = slot.next.get_or_init(|| Box::new(Slot::vacant()));
        }
        Self(slot)
    }
}

impl Drop for ClosedInChildren {
    fn drop(&mut self) {
        self.0.descriptor.store(VACANT, SeqCst);
    }
}

extern "C" fn close_all() {
    for slot in std::iter::successors(Some(&FIRST_SLOT), |slot| slot.next.get()) {
        let descriptor = slot.descriptor.swap(VACANT, SeqCst);
        if descriptor != VACANT {
            // SAFETY: the descriptor's owner never touches it in a child.
            unsafe { libc::close(descriptor) };
        }
    }
}
