package io.ndpress;

/** The type of an array's elements. A later release may add more. */
public enum DType {
    /** One byte; anything but zero is true. */
    BOOL(1, 1),
    /** Java's {@code byte}. */
    INT8(7, 1),
    /** Java's {@code short}. */
    INT16(8, 2),
    /** Java's {@code int}. */
    INT32(9, 4),
    /** Java's {@code long}. */
    INT64(10, 8),
    /** Unsigned, 8 bits. */
    UINT8(11, 1),
    /** Unsigned, 16 bits. */
    UINT16(12, 2),
    /** Unsigned, 32 bits. */
    UINT32(13, 4),
    /** Unsigned, 64 bits. */
    UINT64(14, 8),
    /** 4 exponent and 3 fraction bits, without infinities. */
    FLOAT8_E4M3(64, 1),
    /** 5 exponent and 2 fraction bits. */
    FLOAT8_E5M2(65, 1),
    /** IEEE binary16. */
    FLOAT16(3, 2),
    /** The upper half of a {@code float}. */
    BFLOAT16(17, 2),
    /** Java's {@code float}. */
    FLOAT32(5, 4),
    /** Java's {@code double}. */
    FLOAT64(6, 8),
    /** Two {@code float}s: the real part, then the imaginary part. */
    COMPLEX64(66, 8),
    /** Two {@code double}s. */
    COMPLEX128(67, 16),
    /** Strings. As bytes, n strings are n + 1 64-bit offsets, the first of them 0, and then all the text. */
    UTF8(50, 0),
    /** A type in a file that ndpress keeps but does not interpret, such as dates. It is read as {@link #UINT8}. */
    OPAQUE(68, 0);

    /** ND4J's name for {@link #FLOAT16}. */
    public static final DType HALF = FLOAT16;
    /** ND4J's name for {@link #FLOAT32}. */
    public static final DType FLOAT = FLOAT32;
    /** ND4J's name for {@link #FLOAT64}. */
    public static final DType DOUBLE = FLOAT64;
    /** ND4J's name for {@link #INT8}. */
    public static final DType BYTE = INT8;
    /** ND4J's name for {@link #INT16}. */
    public static final DType SHORT = INT16;
    /** ND4J's name for {@link #INT32}. */
    public static final DType INT = INT32;
    /** ND4J's name for {@link #INT64}. */
    public static final DType LONG = INT64;
    /** ND4J's name for {@link #UINT8}. */
    public static final DType UBYTE = UINT8;

    private static final DType[] ALL = values();

    final int code;
    private final int size;

    DType(int code, int size) {
        this.code = code;
        this.size = size;
    }

    static DType ofCode(int code) {
        for (DType dtype : ALL) {
            if (dtype.code == code) {
                return dtype;
            }
        }
        throw new NdpressException("the library has an element type that the jar lacks: " + code);
    }

    /** The type of that name in any case, or of ND4J's name for it: {@code DType.of(dataType.name())}. */
    public static DType of(String name) {
        Loader.load();
        return ofCode((int) Native.dtypeNamed(name));
    }

    /** The bytes in one element, or 0 for the types without a fixed width. */
    public int size() {
        return size;
    }

    /** Whether this is one of the four types that lossy codecs take: the floats of 16 bits or more. */
    public boolean isFloat() {
        return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
    }
}
