//! Keeps what the structs that ndpress allocates for C point to.

use std::any::Any;
use std::ffi::c_char;
use std::ptr::{self, NonNull};

use super::bytes::Text;

/// Every pointer that it gives is valid for as long as it lives, wherever it is moved.
#[derive(Default)]
pub(super) struct Kept(Vec<Box<dyn Any>>);

impl Kept {
    pub(super) fn list<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let first = items.as_ptr();
        self.0.push(Box::new(items));
        first
    }

    pub(super) fn one<T: 'static>(&mut self, item: T) -> *const T {
        self.list(vec![item])
    }

    /// A list of pointers, for items whose size C does not know or must not rely on.
    pub(super) fn pointers<T: 'static>(&mut self, items: Vec<T>) -> *const *const T {
        let pointers = items.iter().map(ptr::from_ref).collect();
        self.list(items);
        self.list(pointers)
    }

    /// A copy that is followed by a NUL.
    pub(super) fn text(&mut self, text: &str) -> *const c_char {
        let text = Text::new(text);
        let first = text.as_ptr();
        self.0.push(Box::new(text));
        first
    }

    pub(super) fn optional_text(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.text(text))
    }

    /// C strings without lengths, in which a NUL is therefore spelled out.
    pub(super) fn lines(&mut self, lines: &[impl AsRef<str>]) -> *const *const c_char {
        let pointers = lines.iter().map(|line| self.text(&line.as_ref().replace('\0', "\\0"))).collect();
        self.list(pointers)
    }
}

/// A struct that C reads, with all that it points to. The struct comes first, so its address is that of the whole.
#[repr(C)]
pub(super) struct Exposed<T> {
    pub(super) value: T,
    kept: Kept,
}

impl<T> Exposed<T> {
    pub(super) fn new(make: impl FnOnce(&mut Kept) -> T) -> Self {
        let mut kept = Kept::default();
        Self { value: make(&mut kept), kept }
    }

    /// Gives it to C, which frees it by passing the pointer to [`free`](Self::free).
    pub(super) fn give(self) -> NonNull<T> {
        NonNull::from(Box::leak(Box::new(self))).cast()
    }

    /// # Safety
    /// `value` is NULL or came from [`give`](Self::give), and this is its last use.
    pub(super) unsafe fn free(value: *mut T) {
        // SAFETY: the pointer is that of a boxed `Self`.
        unsafe { super::guard::free(value.cast::<Self>()) }
    }
}
