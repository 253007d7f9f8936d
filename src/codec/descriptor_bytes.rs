//! ND4J's 40- and 44-byte forms of a descriptor.
