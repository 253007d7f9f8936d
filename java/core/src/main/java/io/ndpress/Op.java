package io.ndpress;

/** An element-wise operation. Integers wrap around. */
public enum Op {
    // The library goes by the ordinals.
    /** {@code x + y} */
    ADD,
    /** {@code x - y} */
    SUBTRACT,
    /** {@code x * y} */
    MULTIPLY
}
