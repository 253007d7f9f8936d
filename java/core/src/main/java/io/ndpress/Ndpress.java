package io.ndpress;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;

/**
 * The way into ndpress: settings, codecs and a private thread pool.
 *
 * <pre>{@code
 * try (Ndpress nd = Ndpress.create(); NdArray a = nd.array(new float[] {1, 1005, -3.7f});
 *      NdArray small = nd.compress(a, "INT8"); NdArray back = nd.decompress(small)) {
 *     small.isCompressed();  // true
 *     back.toFloatArray();   // [1.0, 127.0, -3.0]
 * }
 * }</pre>
 *
 * <p>The {@code array} methods copy values that are in row-major order. An empty shape is that of a scalar.
 */
public final class Ndpress implements AutoCloseable {
    private static final String LONE_TENSOR = "array";
    private static volatile Ndpress shared;

    final Handle handle;
    /** The handles of this context's codecs, which would otherwise keep its threads running after it is closed. */
    private final Set<Handle> codecs = Collections.newSetFromMap(new WeakHashMap<>());

    private Ndpress(Handle handle) {
        this.handle = handle;
        Native.contextSet(handle, "temp_dir", System.getProperty("java.io.tmpdir", ""));
    }

    /**
     * A new context, with the built-in codecs and the default settings.
     *
     * @throws UnsatisfiedLinkError if the native library cannot be loaded; the message says what was tried
     */
    public static Ndpress create() {
        Loader.load();
        return new Ndpress(new Handle(Native.contextNew()));
    }

    /** The context that the whole program shares, and that serialization uses. Closing it does nothing. */
    public static Ndpress shared() {
        if (shared == null) {
            synchronized (Ndpress.class) {
                if (shared == null) {
                    Loader.load();
                    shared = new Ndpress(Handle.permanent(Native.contextShared()));
                }
            }
        }
        return shared;
    }

    /** The release of ndpress, such as {@code 0.2.0}. */
    public static String version() {
        return Loader.VERSION;
    }

    /**
     * Changes a setting, for all that is made from this context afterwards, and returns the context.
     *
     * <ul>
     *   <li>{@code threads}: a count; 0 (default) is every core that the process may use.
     *   <li>{@code cpu}: the highest level to use: {@code auto} (default), {@code scalar}, {@code avx2},
     *       {@code avx512} or {@code neon}. Every level and thread count gives the same bytes.
     *   <li>{@code max_bytes}: the most that one read from untrusted bytes may allocate; default 64 GiB.
     *   <li>{@code default_codec}: that of {@link #compress(NdArray)}; default FLOAT16, <b>which is lossy</b>.
     *   <li>{@code temp_dir}: the folder for the unnamed files that streams are copied to; default
     *       {@code java.io.tmpdir}.
     *   <li>{@code compatible}: {@code 0.1} writes only what release 0.1 reads, which may be larger; default
     *       {@code off}.
     * </ul>
     */
    public Ndpress set(String key, String value) {
        Native.contextSet(handle, key, value);
        return this;
    }

    /** A setting's value in effect: for {@code threads} the actual count, and for {@code cpu} the level in use. */
    public String get(String key) {
        return Native.contextGet(handle, key);
    }

    /** The codec of that name, in any case. {@code EXACT} is the lossless one to choose. */
    public Codec codec(String name) {
        return new Codec(this, Native.contextCodec(handle, name));
    }

    /** Every codec, the built-in ones first. */
    public List<Codec> codecs() {
        List<String> names = new Wire(Native.contextCodecNames(handle)).list(Wire::text);
        return names.stream().map(this::codec).collect(Collectors.toUnmodifiableList());
    }

    /** Adds your own codec. It may hide a built-in one, but a name cannot be registered twice. */
    public void register(CustomCodec codec) {
        CodecAdapter adapter = new CodecAdapter(codec);
        Native.contextRegister(handle, adapter, adapter.describe());
    }

    /** An array of {@link DType#FLOAT32} and of rank 1. */
    public NdArray array(float[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#FLOAT32}. */
    public NdArray array(float[] values, long... shape) {
        return copy(values, 'F', values.length, DType.FLOAT32, shape);
    }

    /** An array of {@link DType#FLOAT64} and of rank 1. */
    public NdArray array(double[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#FLOAT64}. */
    public NdArray array(double[] values, long... shape) {
        return copy(values, 'D', values.length, DType.FLOAT64, shape);
    }

    /** An array of {@link DType#INT8} and of rank 1. */
    public NdArray array(byte[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#INT8}. */
    public NdArray array(byte[] values, long... shape) {
        return copy(values, 'B', values.length, DType.INT8, shape);
    }

    /** An array of {@link DType#INT16} and of rank 1. */
    public NdArray array(short[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#INT16}. */
    public NdArray array(short[] values, long... shape) {
        return copy(values, 'S', values.length, DType.INT16, shape);
    }

    /** An array of {@link DType#INT32} and of rank 1. */
    public NdArray array(int[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#INT32}. */
    public NdArray array(int[] values, long... shape) {
        return copy(values, 'I', values.length, DType.INT32, shape);
    }

    /** An array of {@link DType#INT64} and of rank 1. */
    public NdArray array(long[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#INT64}. */
    public NdArray array(long[] values, long... shape) {
        return copy(values, 'J', values.length, DType.INT64, shape);
    }

    /** An array of {@link DType#BOOL} and of rank 1. */
    public NdArray array(boolean[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#BOOL}. */
    public NdArray array(boolean[] values, long... shape) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (values[i] ? 1 : 0);
        }
        return copy(bytes, 'B', bytes.length, DType.BOOL, shape);
    }

    /** An array of {@link DType#UTF8} and of rank 1. */
    public NdArray array(String[] values) {
        return array(values, values.length);
    }

    /** An array of {@link DType#UTF8}. */
    public NdArray array(String[] values, long... shape) {
        requireOpen();
        Wire.Out strings = new Wire.Out().list(Arrays.asList(values), Wire.Out::text);
        return NdArray.owning(Native.arrayOfStrings(strings, shape));
    }

    /**
     * An array of any type, with a copy of the buffer's remaining bytes: exactly the elements, already in
     * {@code order}. Without a shape it is a scalar. The buffer's position stays.
     */
    public NdArray array(ByteBuffer elements, DType dtype, Order order, long... shape) {
        requireOpen();
        Memory memory = Memory.ofElements(elements, dtype);
        if (!memory.isOffHeap()) {
            return NdArray.owning(Native.arrayOver(memory, dtype.code, order.letter, shape));
        }
        try (NdArray borrowed = NdArray.sharing(Native.arrayOver(memory, dtype.code, order.letter, shape))) {
            return borrowed.duplicate();
        }
    }

    /** A row-major array of zeros, or of empty strings. Without a shape it is a scalar. */
    public NdArray zeros(DType dtype, long... shape) {
        return zeros(dtype, Order.C, shape);
    }

    /** {@link #zeros(DType, long...)} in either order. */
    public NdArray zeros(DType dtype, Order order, long... shape) {
        requireOpen();
        return NdArray.owning(Native.arrayZeros(dtype.code, order.letter, shape));
    }

    /**
     * An array over a direct buffer's remaining bytes, without a copy: exactly the elements, of a fixed width, in
     * {@code order}. The array keeps the buffer reachable, and is read-only if that is. Do not write the buffer
     * while a call uses the array.
     */
    public NdArray wrap(ByteBuffer elements, DType dtype, Order order, long... shape) {
        return wrap(Memory.ofElements(elements, dtype), dtype, order, shape);
    }

    /** {@link #wrap(ByteBuffer, DType, Order, long...)} for any length. */
    public NdArray wrap(Memory elements, DType dtype, Order order, long... shape) {
        requireOpen();
        if (!elements.isOffHeap() || dtype.size() == 0) {
            throw new IllegalArgumentException(
                    "only a direct buffer with elements of a fixed width can be wrapped; array(...) copies any other");
        }
        return NdArray.sharing(Native.arrayOver(elements, dtype.code, order.letter, shape));
    }

    /** {@link NdArray#copyTo(Memory, Order)}, on this context's threads if {@code dst} is off the heap. */
    public long copyArray(NdArray array, Memory dst, Order order) {
        return Native.contextCopyArray(handle, array.handle, dst, order.letter);
    }

    /** {@link NdArray#duplicate(Order)} on this context's threads. */
    public NdArray duplicateArray(NdArray array, Order order) {
        return NdArray.owning(Native.contextDuplicateArray(handle, array.handle, order.letter));
    }

    /** {@link NdArray#convert} on this context's threads. */
    public NdArray convertArray(NdArray array, DType dtype) {
        return NdArray.owning(Native.contextConvertArray(handle, array.handle, dtype.code));
    }

    /** A compressed copy by the {@code default_codec}. As in ND4J that starts as FLOAT16, <b>which is lossy</b>. */
    public NdArray compress(NdArray array) {
        return compress(array, get("default_codec"));
    }

    /** A compressed copy by the codec of that name. For options, see {@link #codec}. */
    public NdArray compress(NdArray array, String codec) {
        Handle once = new Handle(Native.contextCodec(handle, codec));
        try {
            return NdArray.owning(Native.codecCompress(once, array.handle));
        } finally {
            once.close();
        }
    }

    /** A plain array with the decoded values; {@code array} stays compressed. If it is plain, the two share memory. */
    public NdArray decompress(NdArray array) {
        return decompress(array, array.dtype());
    }

    /** {@link #decompress(NdArray)}, then converted to {@code dtype}. */
    public NdArray decompress(NdArray array, DType dtype) {
        requireOpen();
        return NdArray.owning(Native.decompress(array.handle, dtype.code));
    }

    /** Makes the arrays plain, with all their views. If one cannot be decoded, none changes. */
    public void decompressInPlace(NdArray... arrays) {
        requireOpen();
        Native.decompressInPlace(Wire.Out.of(arrays));
    }

    /**
     * The array as checksummed bytes that describe themselves, and are also a valid {@code .ndp} file. A plain array
     * is stored by EXACT, and a compressed one keeps its payload.
     */
    public byte[] toBytes(NdArray array) {
        return Native.arrayToBytes(handle, array.handle, null);
    }

    /** {@link #toBytes(NdArray)}, with {@code codec} for a plain array. It comes back decoded. */
    public byte[] toBytes(NdArray array, Codec codec) {
        return Native.arrayToBytes(handle, array.handle, codec.handle);
    }

    /** Reads what {@link #toBytes(NdArray)} made. The array is compressed if it was then. */
    public NdArray fromBytes(byte[] bytes) {
        return fromBytes(Memory.of(bytes));
    }

    /** {@link #fromBytes(byte[])} for any length. The array does not refer to {@code bytes}. */
    public NdArray fromBytes(Memory bytes) {
        return NdArray.owning(Native.arrayFromBytes(handle, bytes));
    }

    /** Writes what {@link #toBytes(NdArray)} gives, of any length, and flushes the stream. It stays open. */
    public void toStream(NdArray array, OutputStream stream) throws IOException {
        try (TensorWriter writer = writer().open(stream)) {
            writer.write(LONE_TENSOR, array);
            writer.finish();
        }
    }

    /** Reads what {@link #toStream} wrote, which must be all that is left of the stream. It stays open. */
    public NdArray fromStream(InputStream stream) throws IOException {
        try (TensorReader reader = reader().set("format", "ndp").set("one_pass", "true").open(stream)) {
            TensorInfo tensor = reader.next()
                    .orElseThrow(() -> new IllegalArgumentException("the stream holds no tensor"));
            NdArray array = reader.read(tensor.fullName());
            try {
                // Only the step past the last tensor checks the whole archive.
                if (reader.next().isPresent()) {
                    throw new IllegalArgumentException("the stream holds more than one tensor");
                }
                return array;
            } catch (IOException | RuntimeException failure) {
                array.close();
                throw failure;
            }
        }
    }

    /**
     * A compressed array from a descriptor and its payload, which is not decoded yet. Memory off the heap is used in
     * place, and must not change while the array lives.
     */
    public NdArray fromPayload(Descriptor descriptor, Memory payload, Order order, long... shape) {
        byte[] array = Native.fromPayload(handle, descriptor.toWire(), payload, order.letter, shape);
        return payload.isOffHeap() ? NdArray.sharing(array) : NdArray.owning(array);
    }

    /** Frames: single arrays as small, checksummed bytes that describe themselves. */
    public Frames frames() {
        return new Frames(handle);
    }

    /** ND4J's threshold and bitmap encodings of gradients. */
    public Gradients gradients() {
        return new Gradients(handle);
    }

    /** Starts to open a file of any format: {@code nd.reader().open(path)}. */
    public TensorReader.Builder reader() {
        return new TensorReader.Builder(handle);
    }

    /** Starts to create a file of any format: {@code nd.writer().open(path)}. */
    public TensorWriter.Builder writer() {
        return new TensorWriter.Builder(handle);
    }

    /** Starts to do what the command does: {@code nd.task().compress(folder, archive)}. */
    public Task task() {
        return new Task(handle);
    }

    /** A SameDiff graph with nothing in it. */
    public Graph graph() {
        requireOpen();
        return new Graph(Native.graphNew());
    }

    /** Loads the SameDiff graph that a file is, or that an archive was made from. */
    public Graph loadGraph(Path path) throws IOException {
        try (TensorReader reader = reader().open(path)) {
            return reader.graph();
        }
    }

    /** Loads a SameDiff graph from the bytes of its file. */
    public Graph loadGraph(byte[] bytes) {
        return new Graph(Native.graphFromBytes(handle, Memory.of(bytes)));
    }

    /**
     * Releases the context and its {@link Codec}s. Arrays, readers and writers keep working, and the threads end when
     * the last that needs them is closed.
     */
    @Override
    public void close() {
        if (this != shared) {
            handle.close();
            synchronized (codecs) {
                codecs.forEach(Handle::close);
            }
        }
    }

    Handle adopt(long codecId) {
        Handle codec = new Handle(codecId);
        synchronized (codecs) {
            codecs.add(codec);
        }
        return codec;
    }

    private NdArray copy(Object values, char element, int count, DType dtype, long[] shape) {
        requireOpen();
        Memory memory = Memory.ofArray(values, element, (long) count * dtype.size());
        return NdArray.owning(Native.arrayOver(memory, dtype.code, Order.C.letter, shape));
    }

    private void requireOpen() {
        if (!Native.isLive(handle.id)) {
            throw new IllegalStateException("the context is closed");
        }
    }
}
