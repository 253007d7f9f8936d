// Replaced by flatc.
