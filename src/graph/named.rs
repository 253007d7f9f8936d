//! A list whose entries have unique names.

use std::collections::HashMap;
use std::ops::Deref;
use std::{fmt, mem, slice};

use crate::error::{Result, ensure, error};

/// An entry of a [`NamedList`].
pub trait Named {
    /// What an entry is called in messages.
    const NOUN: &'static str;

    /// The name, which is unique in the list.
    fn name(&self) -> &str;
}

/// A graph's variables, nodes or updater states, in the file's order. It reads as a slice, and finds a name in
/// constant time.
#[derive(Clone)]
pub struct NamedList<T> {
    entries: Vec<T>,
    positions: HashMap<String, usize>,
}

impl<T: Named> NamedList<T> {
    /// The position of the entry of that name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The entry of that name.
    pub fn find(&self, name: &str) -> Option<&T> {
        self.position(name).map(|position| &self.entries[position])
    }

    /// Appends an entry, whose name must be new.
    pub fn add(&mut self, entry: T) -> Result<()> {
        self.check_free(entry.name())?;
        self.push(entry);
        Ok(())
    }

    /// Swaps the entry of that name for `entry`, which may have another name, and returns the old one.
    pub fn replace(&mut self, name: &str, entry: T) -> Result<T> {
        let position = self.require(name)?;
        if entry.name() != name {
            self.check_free(entry.name())?;
            self.positions.remove(name);
            self.positions.insert(entry.name().to_owned(), position);
        }
        Ok(mem::replace(&mut self.entries[position], entry))
    }

    /// Changes the entry of that name. If `change` gives it a name that is taken, it stays as it was.
    pub fn edit(&mut self, name: &str, change: impl FnOnce(&mut T)) -> Result<()>
    where
        T: Clone,
    {
        let mut entry = self.entries[self.require(name)?].clone();
        change(&mut entry);
        self.replace(name, entry).map(drop)
    }

    /// Takes out the entry of that name. This takes time in proportion to the entries after it.
    pub fn remove(&mut self, name: &str) -> Result<T> {
        let position = self.require(name)?;
        self.positions.remove(name);
        let removed = self.entries.remove(position);
        for (moved, entry) in self.entries.iter().enumerate().skip(position) {
            self.positions.get_mut(entry.name()).into_iter().filter(|at| **at == moved + 1).for_each(|at| *at = moved);
        }
        Ok(removed)
    }

    /// Appends an entry even if its name is taken, as those of nodes may be in the 2018 schema.
    pub(super) fn push(&mut self, entry: T) {
        self.positions.entry(entry.name().to_owned()).or_insert(self.entries.len());
        self.entries.push(entry);
    }

    /// The entries, for changes that keep their names.
    pub(super) fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }

    pub(super) fn require(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| error!(NotFound, "the graph has no {} called {name:?}", T::NOUN))
    }

    pub(super) fn check_free(&self, name: &str) -> Result<()> {
        ensure!(!self.positions.contains_key(name), InvalidArgument, "two {}s are called {name:?}", T::NOUN);
        Ok(())
    }
}

impl<T> Default for NamedList<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: HashMap::new() }
    }
}

impl<T> Deref for NamedList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}

impl<'a, T> IntoIterator for &'a NamedList<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}

impl<T: PartialEq> PartialEq for NamedList<T> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<T: fmt::Debug> fmt::Debug for NamedList<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(formatter)
    }
}
