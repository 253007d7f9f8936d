package io.ndpress;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A codec with its options, and the settings that its context had when it was made. It never changes and needs no
 * closing: it works until its {@link Ndpress} is closed. Two of one context are equal if their names and options are.
 *
 * <p>{@code bound}, {@code encode} and {@code decode} work on your own memory, with no array. Their type, which has a
 * fixed width, and shape describe the uncompressed, dense, row-major elements in both directions; for column-major
 * ones, reverse the shape. A payload does not record them, nor its codec. {@link Ndpress#toBytes} gives bytes that do.
 */
public final class Codec extends ValueObject {
    final Handle handle;
    private final Ndpress context;
    private final String name;
    private final boolean isLossless;
    private final boolean isBuiltIn;
    private final String summary;
    private final List<Option> options;
    private final List<DType> accepted;
    private final Map<String, String> settings;

    Codec(Ndpress context, long id) {
        this.context = context;
        handle = context.adopt(id);
        Wire wire = new Wire(Native.codecInfo(handle));
        name = wire.text();
        isLossless = wire.flag();
        isBuiltIn = wire.flag();
        summary = wire.text();
        options = wire.list(each -> new Option(each.text(), each.optional(Wire::text).orElse(null), each.text()));
        accepted = wire.list(Wire::dtype);
        settings = wire.pairs();
    }

    /** The name, in upper case. */
    public String name() {
        return name;
    }

    /** One line that says what the codec does. */
    public String summary() {
        return summary;
    }

    /** Whether decoding gives back every bit. */
    public boolean isLossless() {
        return isLossless;
    }

    /** Whether the codec comes with ndpress. A registered one may have a built-in one's name. */
    public boolean isBuiltIn() {
        return isBuiltIn;
    }

    /** Whether {@code encode} takes elements of this type. */
    public boolean accepts(DType dtype) {
        return accepted.contains(dtype);
    }

    /** The options that the codec has. Decoding never needs one. */
    public List<Option> options() {
        return options;
    }

    /** A codec like this one, with an option set. */
    public Codec with(String key, String value) {
        return new Codec(context, Native.codecWith(handle, key, value));
    }

    /** An option's value: as set, or else its default, if it has one. */
    public Optional<String> get(String key) {
        return new Wire(Native.codecGet(handle, key)).optional(Wire::text);
    }

    /** A compressed copy, dense in the array's order. Views are fine. */
    public NdArray compress(NdArray array) {
        return NdArray.owning(Native.codecCompress(handle, array.handle));
    }

    /**
     * Swaps the array's elements for their payload. A view is refused, and the array's views from now on read what the
     * payload decodes to. Wrapped memory is let go, never written.
     */
    public void compressInPlace(NdArray array) {
        Native.codecCompressInPlace(handle, array.handle);
    }

    /** The room that {@code encode} needs, in bytes. */
    public long bound(DType dtype, long... shape) {
        return Native.codecBound(handle, dtype.code, shape);
    }

    /**
     * Encodes {@code src}, which holds exactly the elements, into {@code dst}, which has room for the bound. Advances
     * both positions and returns the payload's length. The rest of the room is unspecified.
     */
    public int encode(ByteBuffer src, ByteBuffer dst, DType dtype, long... shape) {
        long written = encode(Memory.ofElements(src, dtype), Memory.of(dst), dtype, shape);
        src.position(src.limit());
        return Memory.advance(dst, written);
    }

    /** {@link #encode(ByteBuffer, ByteBuffer, DType, long...)} for any length. */
    public long encode(Memory src, Memory dst, DType dtype, long... shape) {
        return Native.codecEncode(handle, src, dst, dtype.code, shape);
    }

    /**
     * Decodes {@code src}, which holds exactly a payload and may be untrusted, into {@code dst}. Advances both
     * positions and returns the bytes written. A destination that is too short is refused untouched; after any other
     * failure its content is unspecified.
     */
    public int decode(ByteBuffer src, ByteBuffer dst, DType dtype, long... shape) {
        long written = decode(Memory.of(src), Memory.ofElements(dst, dtype), dtype, shape);
        src.position(src.limit());
        return Memory.advance(dst, written);
    }

    /** {@link #decode(ByteBuffer, ByteBuffer, DType, long...)} for any length. */
    public long decode(Memory src, Memory dst, DType dtype, long... shape) {
        return Native.codecDecode(handle, src, dst, dtype.code, shape);
    }

    /** Whether the codec can store elements against a base. The built-in EXACT, BOUNDED and BITROUND can. */
    public boolean takesBase() {
        return Native.codecTakesBase(handle);
    }

    /**
     * {@link #encode(ByteBuffer, ByteBuffer, DType, long...)} against {@code base}, which has elements of the same type
     * and shape, and keeps its position. With a lossy codec it must be what the decoder will have: the decoded
     * elements, not their originals.
     */
    public int encodeDelta(ByteBuffer base, ByteBuffer src, ByteBuffer dst, DType dtype, long... shape) {
        long written =
                encodeDelta(Memory.ofElements(base, dtype), Memory.ofElements(src, dtype), Memory.of(dst), dtype, shape);
        src.position(src.limit());
        return Memory.advance(dst, written);
    }

    /** {@link #encodeDelta(ByteBuffer, ByteBuffer, ByteBuffer, DType, long...)} for any length. */
    public long encodeDelta(Memory base, Memory src, Memory dst, DType dtype, long... shape) {
        return Native.codecEncodeDelta(handle, base, src, dst, dtype.code, shape);
    }

    /**
     * {@link #decode(ByteBuffer, ByteBuffer, DType, long...)} for a delta. {@code dst} may be {@code base} itself.
     *
     * <p>Both are checked before anything is written. A damaged delta is {@link NdpressException.Corrupt}. A wrong base
     * is an {@link IllegalArgumentException}, and so is an update that was applied already.
     */
    public int decodeDelta(ByteBuffer base, ByteBuffer src, ByteBuffer dst, DType dtype, long... shape) {
        long written =
                decodeDelta(Memory.ofElements(base, dtype), Memory.of(src), Memory.ofElements(dst, dtype), dtype, shape);
        src.position(src.limit());
        return Memory.advance(dst, written);
    }

    /** {@link #decodeDelta(ByteBuffer, ByteBuffer, ByteBuffer, DType, long...)} for any length. */
    public long decodeDelta(Memory base, Memory src, Memory dst, DType dtype, long... shape) {
        return Native.codecDecodeDelta(handle, base, src, dst, dtype.code, shape);
    }

    /** The parameters with which the HDF5 filter, whose id is 52804, uses this codec and its options. */
    public int[] hdf5Parameters() {
        long[] parameters = new Wire(Native.codecHdf5Parameters(handle)).numbers();
        return Arrays.stream(parameters).mapToInt(parameter -> (int) parameter).toArray();
    }

    /** The name. */
    @Override
    public String toString() {
        return name;
    }

    @Override
    List<Object> fields() {
        return List.of(context, name, isBuiltIn, settings);
    }

    /** Describes one option of a codec. */
    public static final class Option extends ValueObject {
        private final String key;
        private final String defaultValue;
        private final String help;

        /** For a {@link CustomCodec}. {@code defaultValue} may be null. */
        public Option(String key, String defaultValue, String help) {
            this.key = Objects.requireNonNull(key, "key is null");
            this.defaultValue = defaultValue;
            this.help = Objects.requireNonNull(help, "help is null");
        }

        /** The key. */
        public String key() {
            return key;
        }

        /** The value when it is not set, if it has one. */
        public Optional<String> defaultValue() {
            return Optional.ofNullable(defaultValue);
        }

        /** One line for listings. */
        public String help() {
            return help;
        }

        @Override
        public String toString() {
            return defaultValue == null ? key : key + "=" + defaultValue;
        }

        @Override
        List<Object> fields() {
            return List.of(key, defaultValue(), help);
        }
    }
}
