//! The table of the objects that Java has handles to.
//!
//! A number is never used twice, so a stale one finds nothing. A call shares ownership of what it finds, so
//! closing a handle never frees an object that is in use.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use jni::objects::JObject;
use jni::{Env, jni_sig, jni_str};

use crate::call::{Result, failure, natives};
use crate::convert::{FromJava, ToJava, non_null};

static NEXT: AtomicI64 = AtomicI64::new(1);
static TABLE: RwLock<BTreeMap<i64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());

/// An object that Java passes as a `Handle`, and receives as the number for a new one.
pub struct Handle<T>(Arc<T>);

impl<T: Any + Send + Sync> Handle<T> {
    pub fn new(object: T) -> Self {
        Self(Arc::new(object))
    }

    pub fn find(id: i64, name: &str) -> Result<Self> {
        let found = TABLE.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
        let found = found.and_then(|object| object.downcast().ok());
        found.map(Self).ok_or_else(|| failure!(InvalidState, "the {name} is closed"))
    }

    pub fn into_id(self) -> i64 {
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        TABLE.write().unwrap_or_else(PoisonError::into_inner).insert(id, self.0);
        id
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Any + Send + Sync> FromJava for Handle<T> {
    type Raw<'a> = JObject<'a>;
    const SIGNATURE: &str = "Lio/ndpress/Handle;";

    fn from_java<'a>(env: &mut Env<'a>, raw: JObject<'a>, name: &'static str) -> Result<Self> {
        non_null(&raw, name)?;
        Self::find(env.get_field(&raw, jni_str!("id"), jni_sig!("J"))?.j()?, name)
    }
}

impl<T: Any + Send + Sync> FromJava for Option<Handle<T>> {
    type Raw<'a> = JObject<'a>;
    const SIGNATURE: &str = <Handle<T> as FromJava>::SIGNATURE;

    fn from_java<'a>(env: &mut Env<'a>, raw: JObject<'a>, name: &'static str) -> Result<Self> {
        (!raw.is_null()).then(|| Handle::from_java(env, raw, name)).transpose()
    }
}

impl<T: Any + Send + Sync> ToJava for Handle<T> {
    type Raw<'a> = i64;
    const SIGNATURE: &str = "J";

    fn to_java(self, _: &mut Env<'_>) -> Result<i64> {
        Ok(self.into_id())
    }
}

natives! {
    fn release(_, id: i64) -> () {
        let object = TABLE.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
        // Dropping may join threads or call Java, so the table is unlocked first.
        drop(object);
        Ok(())
    }

    fn is_live(_, id: i64) -> bool {
        Ok(TABLE.read().unwrap_or_else(PoisonError::into_inner).contains_key(&id))
    }
}
