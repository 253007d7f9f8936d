//! Non-temporal stores.
