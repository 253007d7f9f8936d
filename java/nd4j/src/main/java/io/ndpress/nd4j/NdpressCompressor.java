package io.ndpress.nd4j;

import io.ndpress.Codec;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.compression.NDArrayCompressor;
import org.nd4j.linalg.factory.Nd4j;

/**
 * One of ndpress's codecs, as ND4J finds and calls it. Use it through {@code Nd4j.getCompressor()}; the nested classes
 * are public only for {@link java.util.ServiceLoader}. GZIP, NOOP and THRESHOLD remain ND4J's own.
 *
 * <p>All calls may run on several threads at once, with the settings of {@link Ndpress#shared()}. A call that fails
 * leaves its argument as it was.
 */
public abstract class NdpressCompressor implements NDArrayCompressor {
    private final String name;
    private final String codec;
    private final CompressionType type;
    /** Keys and values in turn. */
    private volatile List<String> options = List.of();

    // ND4J makes every provider while it starts, and fails as a whole if one throws. So nothing is loaded here.
    private NdpressCompressor(String name, String codec, CompressionType type) {
        this.name = name;
        this.codec = codec;
        this.type = type;
    }

    private NdpressCompressor(String lossyCodec) {
        this(lossyCodec, lossyCodec, CompressionType.LOSSY);
    }

    @Override
    public String getDescriptor() {
        return name;
    }

    @Override
    public CompressionType getCompressionType() {
        return type;
    }

    /**
     * Replaces the codec's options, for the whole program. Decompressing needs none.
     *
     * <p>As with ND4J's own codecs, {@code configure(0.001)} sets the first option, and a codec that has none ignores
     * it. Options can also be named: in a map, or as keys and values in turn, as in
     * {@code configure("rel_error", 0.001)}.
     */
    @Override
    public void configure(Object... values) {
        List<String> next = keysAndValues(values).map(String::valueOf).collect(Collectors.toUnmodifiableList());
        if (next.size() % 2 != 0) {
            throw new IllegalArgumentException("options are keys and values in turn, but " + next + " lacks one");
        }
        codecWith(next);
        options = next;
    }

    @Override
    public INDArray compress(INDArray array) {
        return compressed(source(array));
    }

    @Override
    public void compressi(INDArray array) {
        if (array.isView()) {
            throw new UnsupportedOperationException("a view cannot be compressed in place; compress a dup() of it");
        }
        try (NdArray source = source(array)) {
            // The strides stay, so the payload must follow the buffer. A codec does better if it also knows the rows.
            array.setData(Buffers.isDense(array) ? payloadOf(source) : compress(array.data()));
        }
        array.markAsCompressed(true);
    }

    @Override
    public DataBuffer compress(DataBuffer buffer) {
        refuseCompressed(buffer.dataType());
        try (NdArray source = Buffers.wrap(buffer)) {
            return payloadOf(source);
        }
    }

    @Override
    public INDArray compress(float[] data) {
        return compress(data, new int[] {1, data.length}, Nd4j.order());
    }

    @Override
    public INDArray compress(double[] data) {
        return compress(data, new int[] {1, data.length}, Nd4j.order());
    }

    @Override
    public INDArray compress(float[] data, int[] shape, char order) {
        return compressed(shaped(Ndpress.shared().array(data), shape, order));
    }

    @Override
    public INDArray compress(double[] data, int[] shape, char order) {
        return compressed(shaped(Ndpress.shared().array(data), shape, order));
    }

    @Override
    public INDArray decompress(INDArray array) {
        if (!array.isCompressed()) {
            return array;
        }
        DataBuffer plain = decoded(array);
        return Buffers.arrayOver(plain, plain.dataType(), array.shape(), array.stride(), array.ordering());
    }

    @Override
    public void decompressi(INDArray array) {
        if (array.isCompressed()) {
            array.setData(decoded(array));
            array.markAsCompressed(false);
        }
    }

    @Override
    public DataBuffer decompress(DataBuffer buffer, DataType targetType) {
        DataType original = Payloads.descriptor(buffer).getOriginalDataType();
        try (NdArray small = Payloads.wrap(buffer, original, Order.C, buffer.length())) {
            if (targetType == original) {
                return Buffers.copyOf(small);
            }
            try (NdArray converted = Ndpress.shared().decompress(small, Buffers.dtype(targetType))) {
                return Buffers.copyOf(converted);
            }
        }
    }

    private DataBuffer decoded(INDArray array) {
        // Nd4j.read checks no stride, and one that leaves the buffer would crash the JVM later. Wrapping refuses it.
        Nd4jArrays.wrap(array).close();
        return decompress(array.data(), Buffers.elementType(array));
    }

    private Stream<Object> keysAndValues(Object[] values) {
        if (values.length == 1 && values[0] instanceof Number) {
            Stream<Codec.Option> first = Ndpress.shared().codec(codec).options().stream().limit(1);
            return first.flatMap(option -> Stream.of(option.key(), values[0]));
        }
        if (values.length == 1 && values[0] instanceof Map) {
            return ((Map<?, ?>) values[0]).entrySet().stream().flatMap(pair -> Stream.of(pair.getKey(), pair.getValue()));
        }
        return Arrays.stream(values);
    }

    private Codec codecWith(List<String> keysAndValues) {
        Codec configured = Ndpress.shared().codec(codec);
        for (int i = 0; i < keysAndValues.size(); i += 2) {
            configured = configured.with(keysAndValues.get(i), keysAndValues.get(i + 1));
        }
        return configured;
    }

    /** Closes {@code source}. */
    private INDArray compressed(NdArray source) {
        try (source) {
            long[] shape = source.shape();
            char order = Buffers.letter(source.order());
            DataType type = Buffers.dataType(source.dtype());
            return Buffers.arrayOver(payloadOf(source), type, shape, Nd4j.getStrides(shape, order), order);
        }
    }

    private DataBuffer payloadOf(NdArray source) {
        return Payloads.encode(codecWith(options), source);
    }

    private static NdArray source(INDArray array) {
        refuseCompressed(array.dataType());
        if (array.isS() || array.data() == null) {
            throw new IllegalArgumentException("ND4J has no compressed form of strings, or of an array with no buffer");
        }
        return Nd4jArrays.wrap(array);
    }

    private static void refuseCompressed(DataType type) {
        if (type == DataType.COMPRESSED) {
            throw new IllegalStateException("the array is already compressed; decompress it first");
        }
    }

    /** A view of values that are already in {@code order}. Closes {@code values}. */
    private static NdArray shaped(NdArray values, int[] sizes, char order) {
        try (values) {
            long[] shape = Arrays.stream(sizes).asLongStream().toArray();
            // Reshaping checks the length.
            values.reshape(shape).close();
            Order checked = Buffers.order(order);
            return values.strided(shape, Nd4j.getStrides(shape, order), 0, checked);
        }
    }

    /** EXACT: lossless, for every type. */
    public static final class Exact extends NdpressCompressor {
        public Exact() {
            super("EXACT", "EXACT", CompressionType.LOSSLESS);
        }
    }

    /** FLOAT16, which is ND4J's default codec. */
    public static final class Float16 extends NdpressCompressor {
        public Float16() {
            super("FLOAT16");
        }
    }

    /** FLOAT8, in ND4J's own layout. */
    public static final class Float8 extends NdpressCompressor {
        public Float8() {
            super("FLOAT8");
        }
    }

    /** INT8. */
    public static final class Int8 extends NdpressCompressor {
        public Int8() {
            super("INT8");
        }
    }

    /** UINT8. */
    public static final class Uint8 extends NdpressCompressor {
        public Uint8() {
            super("UINT8");
        }
    }

    /** INT16. */
    public static final class Int16 extends NdpressCompressor {
        public Int16() {
            super("INT16");
        }
    }

    /** BFLOAT16. */
    public static final class Bfloat16 extends NdpressCompressor {
        public Bfloat16() {
            super("BFLOAT16");
        }
    }

    /** FLOAT8_E4M3. */
    public static final class Float8E4m3 extends NdpressCompressor {
        public Float8E4m3() {
            super("FLOAT8_E4M3");
        }
    }

    /** FLOAT8_E5M2. */
    public static final class Float8E5m2 extends NdpressCompressor {
        public Float8E5m2() {
            super("FLOAT8_E5M2");
        }
    }

    /** Q8_0. */
    public static final class Q8 extends NdpressCompressor {
        public Q8() {
            super("Q8_0");
        }
    }

    /** Q4_0. */
    public static final class Q4 extends NdpressCompressor {
        public Q4() {
            super("Q4_0");
        }
    }

    /** BOUNDED, with the option {@code abs_error}. */
    public static final class Bounded extends NdpressCompressor {
        public Bounded() {
            super("BOUNDED");
        }
    }

    /** BITROUND, with the option {@code keep_bits}. */
    public static final class BitRound extends NdpressCompressor {
        public BitRound() {
            super("BITROUND");
        }
    }

    /** FP16: another name for FLOAT16. */
    public static final class Fp16 extends NdpressCompressor {
        public Fp16() {
            super("FP16", "FLOAT16", CompressionType.LOSSY);
        }
    }

    /** UNIT8: the name that BinarySerde gives to a UINT8 array that it reads. */
    public static final class Unit8 extends NdpressCompressor {
        public Unit8() {
            super(Payloads.UNIT8, "UINT8", CompressionType.LOSSY);
        }
    }

    /** CUSTOM: the name under which most codecs are recorded. It decompresses them all, and compresses as EXACT. */
    public static final class Custom extends NdpressCompressor {
        public Custom() {
            super(Payloads.CUSTOM, "EXACT", CompressionType.LOSSLESS);
        }
    }
}
