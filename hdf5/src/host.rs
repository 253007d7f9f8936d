//! The functions of the very libhdf5 that is calling the filter, which is release 1.10 or later.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::mem;
use std::ptr::{self, NonNull};

use ndpress::{Error, ErrorKind, Result, hdf5};

/// `hid_t`.
pub type Id = i64;

/// `H5S_MAX_RANK`.
const MAX_RANK: usize = 32;
/// More than this filter ever has, and the most that HDF5 lets one ask for.
const MAX_PARAMETERS: usize = 256;
/// `H5D_FILL_VALUE_USER_DEFINED`.
const FILL_VALUE_IS_SET: c_int = 2;
/// The frames of the stack that are searched for the caller.
const MAX_FRAMES: usize = 32;

/// Calls a function of HDF5 by its name, with the argument types that its header declares. A negative result fails.
macro_rules! call {
    ($host:ident . $name:ident ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let name = const { match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        } };
        let address = $host.symbol(name).ok_or_else(|| failure(name))?;
        // SAFETY: HDF5 declares the function so, and each pointer has the room that it or its companion says.
        let result = unsafe {
            mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> $result>(address.as_ptr())($($argument),*)
        };
        if (result as i64) < 0 { Err(failure(name)) } else { Ok(result) }
    }};
}

fn failure(function: &CStr) -> Error {
    Error::new(ErrorKind::Io, format!("HDF5's {} failed", function.to_string_lossy()))
}

/// One filter of a dataset.
pub struct Filter {
    pub id: u32,
    pub flags: c_uint,
    pub parameters: Vec<u32>,
}

/// An open handle of the library.
pub struct Host(NonNull<c_void>);

/// The loaded file that holds `address`.
fn module_at(address: *const c_void) -> Option<libc::Dl_info> {
    // SAFETY: the struct has only pointers, and `dladdr` takes any address.
    unsafe {
        let mut module = mem::zeroed();
        (libc::dladdr(address, &mut module) != 0).then_some(module)
    }
}

impl Host {
    /// The library whose code is next on the stack after ours, if it exports HDF5's functions.
    pub fn caller() -> Option<Self> {
        let mut frames = [ptr::null_mut(); MAX_FRAMES];
        // SAFETY: the array has that many places.
        let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MAX_FRAMES as c_int) };
        let ours = module_at(module_at as *const c_void)?.dli_fbase;
        let modules = frames[..count as usize].iter().filter_map(|&frame| module_at(frame));
        // A sanitizer's own frames may come before ours.
        let caller = modules.skip_while(|module| module.dli_fbase != ours).find(|module| module.dli_fbase != ours)?;
        // A program that has HDF5 linked in is opened by no name.
        [caller.dli_fname, ptr::null()].into_iter().find_map(|name| {
            // SAFETY: the name is a C string or NULL, and nothing new is loaded.
            let host = Self(NonNull::new(unsafe { libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) })?);
            let exporter = module_at(host.symbol(c"H5Pmodify_filter")?.as_ptr())?;
            (exporter.dli_fbase == caller.dli_fbase).then_some(host)
        })
    }

    fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// Puts `message` on the error stack, as far as that can be done.
    pub fn report(&self, message: &str) {
        type Push =
            unsafe extern "C" fn(Id, *const c_char, *const c_char, c_uint, Id, Id, Id, *const c_char, ...) -> c_int;
        /// `H5E_DEFAULT`.
        const STACK: Id = 0;
        let symbols = [c"H5Epush2", c"H5E_ERR_CLS_g", c"H5E_PLINE_g", c"H5E_CALLBACK_g"].map(|name| self.symbol(name));
        let ([Some(push), Some(class), Some(major), Some(minor)], Ok(message)) = (symbols, CString::new(message))
        else {
            return;
        };
        // SAFETY: HDF5 declares the function so, the three variables are ids, and the strings outlive the call. The
        // file's and the function's names are literals, since HDF5 may keep them.
        unsafe {
            let [class, major, minor] = [class, major, minor].map(|id| id.cast::<Id>().read());
            let (file, function) = (c"ndpress".as_ptr(), c"filter".as_ptr());
            let push = mem::transmute::<*mut c_void, Push>(push.as_ptr());
            push(STACK, file, function, 0, class, major, minor, c"%s".as_ptr(), message.as_ptr());
        }
    }

    /// A dataset's filters, in the order in which they encode.
    pub fn filters(&self, properties: Id) -> Result<Vec<Filter>> {
        let count = call!(self.H5Pget_nfilters(properties => Id) -> c_int)?;
        let filter = |index: c_uint| {
            let (mut flags, mut count, mut parameters) = (0, MAX_PARAMETERS, vec![0; MAX_PARAMETERS]);
            let id = call!(self.H5Pget_filter2(
                properties => Id,
                index => c_uint,
                &raw mut flags => *mut c_uint,
                &raw mut count => *mut usize,
                parameters.as_mut_ptr() => *mut c_uint,
                0 => usize,
                ptr::null_mut() => *mut c_char,
                ptr::null_mut() => *mut c_uint
            ) -> c_int)?;
            parameters.truncate(count);
            Ok(Filter { id: id as u32, flags, parameters })
        };
        (0..count as c_uint).map(filter).collect()
    }

    /// Replaces this filter's parameters.
    pub fn set_parameters(&self, properties: Id, flags: c_uint, parameters: &[u32]) -> Result<()> {
        call!(self.H5Pmodify_filter(
            properties => Id,
            hdf5::FILTER_ID as c_int => c_int,
            flags => c_uint,
            parameters.len() => usize,
            parameters.as_ptr() => *const c_uint
        ) -> c_int)
        .map(drop)
    }

    pub fn chunk_shape(&self, properties: Id) -> Result<Vec<usize>> {
        let mut shape = [0_u64; MAX_RANK];
        let rank = call!(self.H5Pget_chunk(properties => Id, MAX_RANK as c_int => c_int, shape.as_mut_ptr() => *mut u64) -> c_int)?;
        Ok(shape.iter().take(rank as usize).map(|&size| size as usize).collect())
    }

    /// The bytes of one element that was never written. Unless the user set them, they are zero.
    pub fn fill_value(&self, properties: Id, datatype: Id) -> Result<Vec<u8>> {
        let (mut state, mut bytes) = (0, vec![0_u8; self.size(datatype)?]);
        call!(self.H5Pfill_value_defined(properties => Id, &raw mut state => *mut c_int) -> c_int)?;
        if state == FILL_VALUE_IS_SET {
            call!(self.H5Pget_fill_value(properties => Id, datatype => Id, bytes.as_mut_ptr() => *mut u8) -> c_int)?;
        }
        Ok(bytes)
    }

    /// `H5T_class_t`.
    pub fn class(&self, datatype: Id) -> Result<c_int> {
        call!(self.H5Tget_class(datatype => Id) -> c_int)
    }

    pub fn size(&self, datatype: Id) -> Result<usize> {
        call!(self.H5Tget_size(datatype => Id) -> usize)
    }

    /// `H5T_order_t`, of a number.
    pub fn byte_order(&self, datatype: Id) -> Result<c_int> {
        call!(self.H5Tget_order(datatype => Id) -> c_int)
    }

    /// Of an integer.
    pub fn is_signed(&self, datatype: Id) -> Result<bool> {
        Ok(call!(self.H5Tget_sign(datatype => Id) -> c_int)? != 0)
    }

    /// Of a float: the place of its sign, the place and the size of its exponent, the same of its mantissa, and the
    /// exponent's bias.
    pub fn float_fields(&self, datatype: Id) -> Result<[usize; 6]> {
        let mut fields = [0; 6];
        fields[5] = call!(self.H5Tget_ebias(datatype => Id) -> usize)?;
        let [sign, exponent, exponent_size, mantissa, mantissa_size, _] = fields.each_mut().map(ptr::from_mut);
        call!(self.H5Tget_fields(
            datatype => Id,
            sign => *mut usize,
            exponent => *mut usize,
            exponent_size => *mut usize,
            mantissa => *mut usize,
            mantissa_size => *mut usize
        ) -> c_int)?;
        Ok(fields)
    }

    /// The `H5T_class_t` of each member of a compound.
    pub fn member_classes(&self, datatype: Id) -> Result<Vec<c_int>> {
        let count = call!(self.H5Tget_nmembers(datatype => Id) -> c_int)?;
        (0..count as c_uint)
            .map(|index| call!(self.H5Tget_member_class(datatype => Id, index => c_uint) -> c_int))
            .collect()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and its library stays loaded for its other users.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}
