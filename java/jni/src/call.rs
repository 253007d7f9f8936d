//! What surrounds every native method: its signature, the panic guard, and turning failures into exceptions.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::errors::{Error as JniError, JniError as JniCode, ThrowRuntimeExAndDefault};
use jni::objects::{JClass, JString, JThrowable};
use jni::refs::Global;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, NativeMethod, jni_sig, jni_str};
use ndpress::{Error, ErrorKind};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    Core(Error),
    Jni(JniError),
    /// The argument of this name is null.
    Null(&'static str),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<JniError> for Failure {
    fn from(error: JniError) -> Self {
        Self::Jni(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Core(error) => error,
            Failure::Jni(JniError::JniCall(JniCode::NoMemory)) => {
                Self::new(ErrorKind::OutOfMemory, "out of memory: the Java heap is full")
            }
            Failure::Jni(error) => Self::new(ErrorKind::Internal, format!("a JNI call failed: {error}")),
            Failure::Null(name) => Self::new(ErrorKind::InvalidArgument, format!("{name} is null")),
        }
    }
}

/// `failure!(Limit, "format {arguments}")` makes a [`Failure`] of that kind.
macro_rules! failure {
    ($kind:ident, $($message:tt)+) => {
        $crate::call::Failure::Core(ndpress::Error::new(ndpress::ErrorKind::$kind, format!($($message)+)))
    };
}

pub struct Method {
    pub name: &'static str,
    pub signature: String,
    pub entry: *mut c_void,
}

/// Defines `methods()`, which lists static methods of `Native`. `fn array_get` is Java's `arrayGet`.
///
/// The JNI signature follows from the Rust types, so the two cannot disagree.
macro_rules! natives {
    ($(fn $name:ident($env:tt $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block)+) => {
        pub fn methods() -> Vec<$crate::call::Method> {
            use $crate::convert::{FromJava, ToJava};
            vec![$({
                extern "system" fn $name<'a>(
                    env: jni::EnvUnowned<'a>,
                    class: jni::objects::JClass<'a>,
                    $($argument: <$type as FromJava>::Raw<'a>,)*
                ) -> <$result as ToJava>::Raw<'a> {
                    $crate::call::guard(env, &class, |env| {
                        $(let $argument = <$type>::from_java(env, $argument, stringify!($argument))?;)*
                        let body = |$env: &mut jni::Env<'a>| -> $crate::call::Result<$result> { $body };
                        body(env)?.to_java(env)
                    })
                }
                let arguments: &[&str] = &[$(<$type as FromJava>::SIGNATURE),*];
                let signature = format!("({}){}", arguments.concat(), <$result as ToJava>::SIGNATURE);
                $crate::call::Method { name: stringify!($name), signature, entry: $name as *mut std::ffi::c_void }
            }),+]
        }
    };
}

pub(crate) use {failure, natives};

pub fn register<'m>(env: &mut Env<'_>, methods: impl Iterator<Item = &'m Method>) -> Result<(), JniError> {
    let class = env.find_class(jni_str!("io/ndpress/Native"))?;
    for method in methods {
        let (name, signature) = (JNIString::from(camel_case(method.name)), JNIString::from(&method.signature));
        // SAFETY: `natives!` derives the signature and the entry's parameters from the same types.
        let bound = unsafe {
            env.register_native_methods(&class, &[NativeMethod::from_raw_parts(&name, &signature, method.entry)])
        };
        if bound.is_err() {
            let message = format!("the library is of another release: the jar lacks its {}", method.name);
            return env.throw_new(jni_str!("java/lang/UnsatisfiedLinkError"), JNIString::from(message));
        }
    }
    Ok(())
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |joined, word| joined + &word[..1].to_ascii_uppercase() + &word[1..])
}

type Thrown = Option<Global<JThrowable<'static>>>;

thread_local! {
    /// For each native method that this thread is in, the first exception that a callback threw.
    static THROWN: RefCell<Vec<Thrown>> = const { RefCell::new(Vec::new()) };
}

/// Keeps a callback's exception, to be thrown again when the native method returns. A pool's thread is in none.
pub fn remember(exception: Global<JThrowable<'static>>) {
    THROWN.with_borrow_mut(|calls| calls.last_mut().map(|thrown| thrown.get_or_insert(exception)).map(drop));
}

/// Runs a native method. A failure or a panic becomes a Java exception.
pub fn guard<'a, T: Default>(
    mut env: EnvUnowned<'a>,
    class: &JClass<'a>,
    body: impl FnOnce(&mut Env<'a>) -> Result<T>,
) -> T {
    let outcome = env.with_env(|env| {
        THROWN.with_borrow_mut(|calls| calls.push(None));
        let result = catch_unwind(AssertUnwindSafe(|| body(env))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(failure!(Internal, "a bug in ndpress: {}", text.unwrap_or("it panicked")))
        });
        let thrown = THROWN.with_borrow_mut(Vec::pop).flatten();
        result.or_else(|failure| throw(env, class, failure, thrown).map(|()| T::default()))
    });
    // This leaves an exception that is pending as it is.
    outcome.resolve::<ThrowRuntimeExAndDefault>()
}

fn throw(env: &mut Env<'_>, class: &JClass<'_>, failure: Failure, thrown: Thrown) -> Result<(), JniError> {
    if let Failure::Null(name) = failure {
        return env.throw_new(jni_str!("java/lang/NullPointerException"), JNIString::from(format!("{name} is null")));
    }
    let error = Error::from(failure);
    let kind = match error.io_kind() {
        Some(io_kind) => format!("Io.{io_kind:?}"),
        None => format!("{:?}", error.kind()),
    };
    let path = error.path().map(|path| path.display().to_string());
    let path = JString::from_str(env, path.unwrap_or_default())?;
    let kind = JString::from_str(env, kind)?;
    let message = JString::from_str(env, error.to_string())?;
    let os_code = error.os_code().unwrap_or(0);
    let thrown = thrown.unwrap_or_default();
    let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ILjava/lang/Throwable;)V");
    let arguments = [(&kind).into(), (&message).into(), (&path).into(), os_code.into(), thrown.as_obj().into()];
    env.call_static_method(class, jni_str!("raise"), signature, &arguments).map(drop)
}
