package io.ndpress;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Your own codec, for {@link Ndpress#register}. It turns dense, row-major elements into a payload and back.
 *
 * <p>Several threads may call it at once, among them ndpress's own. It keeps no settings: each call brings them in its
 * {@link Job}. Its buffers are little-endian copies on the heap, so one call handles less than 2 GiB; an archive cuts
 * larger tensors into segments. A use of the array that is being worked on throws {@link IllegalStateException} if it
 * would have to wait for that work, as a write does.
 *
 * <p>An exception from {@code bound}, {@code encode} or {@code decode} ends the call with
 * {@link NdpressException.CodecFailure}.
 */
public interface CustomCodec {
    /** 1 to 64 ASCII letters, digits, {@code _}, {@code -} or {@code .}. Case does not matter. */
    String name();

    /** Whether decoding gives back every bit. */
    boolean isLossless();

    /** One line for listings. */
    default String summary() {
        return "";
    }

    /** The options. Setting any other key is an error. */
    default List<Codec.Option> options() {
        return List.of();
    }

    /** Checks the value of an option as it is set, and throws {@link IllegalArgumentException} to refuse it. */
    default void configure(String key, String value) {}

    /** Whether the codec takes this type. By default a lossless one takes all, and a lossy one floats. */
    default boolean accepts(DType dtype) {
        return isLossless() || dtype.isFloat();
    }

    /** The most bytes that {@link #encode} writes. */
    long bound(Job job);

    /** Puts the payload of {@code elements} into {@code payload}, which has room for the bound. */
    void encode(Job job, ByteBuffer elements, ByteBuffer payload);

    /**
     * Gets all of {@code payload}, which is untrusted, and puts all of {@code elements}; bytes that remain in either
     * are an error. It must work from the type and the count alone.
     */
    void decode(Job job, ByteBuffer payload, ByteBuffer elements);

    /** What a codec is told about one call. */
    final class Job extends ValueObject {
        private final DType dtype;
        private final long[] shape;
        private final Map<String, String> options;

        Job(Wire wire) {
            dtype = wire.dtype();
            shape = wire.numbers();
            options = wire.pairs();
        }

        /** The element type, which has a fixed width. */
        public DType dtype() {
            return dtype;
        }

        /** The shape. It may guide an encoder, but a decoder may be given any shape with the same count. */
        public long[] shape() {
            return shape.clone();
        }

        /** The number of elements. */
        public long count() {
            return NdArray.countOf(shape);
        }

        /** The options that were set. A decoder is given none. */
        public Map<String, String> options() {
            return options;
        }

        @Override
        public String toString() {
            return dtype + Arrays.toString(shape) + " " + options;
        }

        @Override
        List<Object> fields() {
            return List.of(dtype, Arrays.toString(shape), options);
        }
    }
}
