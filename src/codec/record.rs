//! ND4J's buffer record.
