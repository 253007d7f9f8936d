package io.ndpress;

import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;

/**
 * An n-dimensional array in native memory, plain or compressed. Its type, shape, strides and order never change.
 *
 * <p>Views share the elements and see each other's writes. Each is closed on its own, and the memory is freed with the
 * last. Reading a compressed array decodes it once, into a cache; writing to it decompresses it in place. A negative
 * dimension counts from the end.
 *
 * <p><b>Conversion</b> to a float type rounds to the nearest even. To an integer type it drops the fraction and clamps,
 * and NaN becomes 0. Java has no unsigned types, so unsigned elements pass as their bits to a Java array of the same
 * width, and so does a {@link DType#UINT64} in {@link #getLong} and {@link #setLong}.
 *
 * <p><b>Serialization</b> loses nothing and has no size limit: a plain array travels under EXACT and a compressed one
 * as its payload, with checksums. It runs on {@link Ndpress#shared()}.
 */
public final class NdArray implements AutoCloseable, Serializable {
    private static final long serialVersionUID = 1;
    private static final int MOST_JAVA_ELEMENTS = Integer.MAX_VALUE - 8;

    final transient Handle handle;
    private final transient DType dtype;
    private final transient long[] shape;
    private final transient long[] strides;
    private final transient long offset;
    private final transient Order order;
    private final transient boolean isView;

    NdArray(Wire wire, boolean ownsMemory) {
        long id = wire.number();
        long bytes = wire.number();
        handle = new Handle(id, ownsMemory ? bytes : 0);
        dtype = wire.dtype();
        shape = wire.numbers();
        strides = wire.numbers();
        offset = wire.number();
        order = wire.order();
        isView = wire.flag();
    }

    static NdArray owning(byte[] record) {
        return owning(new Wire(record));
    }

    static NdArray owning(Wire wire) {
        return new NdArray(wire, true);
    }

    static NdArray sharing(byte[] record) {
        return new NdArray(new Wire(record), false);
    }

    /** The element type, also when compressed. */
    public DType dtype() {
        return dtype;
    }

    /** The number of dimensions. A scalar has none. */
    public int rank() {
        return shape.length;
    }

    /** The size of each dimension. */
    public long[] shape() {
        return shape.clone();
    }

    /** The step of each dimension, in elements. It may be zero or negative. */
    public long[] strides() {
        return strides.clone();
    }

    /** Where the element whose indices are all zero lies in the memory that views share, in elements. */
    public long offset() {
        return offset;
    }

    /** The order of a dense copy. */
    public Order order() {
        return order;
    }

    /** The number of elements. */
    public long count() {
        return countOf(shape);
    }

    /** The bytes in a dense, plain copy. */
    public long byteLength() {
        return Native.arrayByteLength(handle);
    }

    /** Whether the array was made as a view of another, or does not fill its memory. */
    public boolean isView() {
        return isView;
    }

    /** Whether elements can be set. Strings and read-only memory cannot. */
    public boolean isWritable() {
        return Native.arrayIsWritable(handle);
    }

    /** Whether the elements are held as a codec's payload. */
    public boolean isCompressed() {
        return Native.arrayIsCompressed(handle);
    }

    /** The codec and the sizes, if the array is compressed. */
    public Optional<Descriptor> descriptor() {
        return new Wire(Native.descriptorOf(handle)).optional(Descriptor::new);
    }

    /** A copy of a compressed array's payload. {@link Ndpress#fromPayload} is the way back. */
    public byte[] payload() {
        return Native.payload(handle);
    }

    /** Copies a compressed array's payload to the start of {@code dst}, and returns its length. */
    public long copyPayloadTo(Memory dst) {
        return Native.payloadTo(handle, dst);
    }

    /** A view of {@code count} indices of one dimension: {@code start}, {@code start + step} and so on. */
    public NdArray slice(int dimension, long start, long count, long step) {
        return sharing(Native.arraySlice(handle, dimension, start, count, step));
    }

    /** A view whose dimension {@code i} is this array's dimension {@code dimensions[i]}. */
    public NdArray permute(int... dimensions) {
        return sharing(Native.arrayPermute(handle, widen(dimensions)));
    }

    /** A view of the same elements, counted in this array's order, under another shape. They must be dense. */
    public NdArray reshape(long... shape) {
        return sharing(Native.arrayReshape(handle, shape));
    }

    /** A view that repeats the elements to fill {@code shape}, as NumPy does. */
    public NdArray broadcast(long... shape) {
        return sharing(Native.arrayBroadcast(handle, shape));
    }

    /**
     * Any view of the memory under this array. Element (i, j, ...) lies at
     * {@code offset + i * strides[0] + j * strides[1] + ...}, which must be inside it.
     */
    public NdArray strided(long[] shape, long[] strides, long offset, Order order) {
        return sharing(Native.arrayStrided(handle, shape, strides, offset, order.letter));
    }

    /** The number of tensors along {@code dimensions}, which count from the end if negative. */
    public long tensorCount(int... dimensions) {
        return Native.arrayTensorCount(handle, widen(dimensions));
    }

    /** ND4J's {@code tensorAlongDimension}: a view that keeps {@code dimensions}, and fixes the others by index. */
    public NdArray tensorAlong(long index, int... dimensions) {
        return sharing(Native.arrayTensorAlong(handle, index, widen(dimensions)));
    }

    /** A copy that shares no changes with this array. That of a whole compressed array stays compressed. */
    public NdArray duplicate() {
        return duplicate(order);
    }

    /** {@link #duplicate()} in either order. A copy in the other order is plain. */
    public NdArray duplicate(Order order) {
        return owning(Native.arrayDuplicate(handle, order.letter));
    }

    /** A plain, dense copy with each element converted to {@code dtype}. */
    public NdArray convert(DType dtype) {
        return owning(Native.arrayConvert(handle, dtype.code));
    }

    /** One element, converted. */
    public double getDouble(long... index) {
        return Native.arrayGetDouble(handle, index);
    }

    /** One element, converted. */
    public long getLong(long... index) {
        return Native.arrayGetLong(handle, index);
    }

    /** One element of an array of strings. */
    public String getString(long... index) {
        return Native.arrayGetString(handle, index);
    }

    /** Sets one element, converting the value. */
    public void setDouble(long[] index, double value) {
        Native.arraySetDouble(handle, index, value);
    }

    /** Sets one element, converting the value. */
    public void setLong(long[] index, long value) {
        Native.arraySetLong(handle, index, value);
    }

    /** Sets every element from {@code source}, converting. That is broadcast, and may overlap this array. */
    public void assign(NdArray source) {
        Native.arrayAssign(handle, operand(source));
    }

    /** Sets every element to {@code value}, converted. */
    public void assign(Number value) {
        Native.arrayAssign(handle, operand(value));
    }

    /** {@code this op other} as a new array. {@code other} has the same type, and is broadcast. */
    public NdArray apply(Op op, NdArray other) {
        return owning(Native.arrayApply(handle, op.ordinal(), operand(other)));
    }

    /** {@code this op value} as a new array. An integer type must hold the value exactly. */
    public NdArray apply(Op op, Number value) {
        return owning(Native.arrayApply(handle, op.ordinal(), operand(value)));
    }

    /** {@code target = this op other}. The arrays may overlap, so {@code this} as the target works in place. */
    public void applyInto(Op op, NdArray other, NdArray target) {
        Native.arrayApplyInto(handle, op.ordinal(), operand(other), target.handle);
    }

    /** {@code target = this op value}. */
    public void applyInto(Op op, Number value, NdArray target) {
        Native.arrayApplyInto(handle, op.ordinal(), operand(value), target.handle);
    }

    /**
     * Whether the shapes are equal and no two elements differ by more than {@code tolerance}. Types and strides may
     * differ, and NaN equals NaN. {@link #equals} only tells whether two objects are the same.
     */
    public boolean equalsWithin(NdArray other, double tolerance) {
        return Native.arrayEqualsWithin(handle, other.handle, tolerance);
    }

    /** The elements in row-major order, converted. */
    public float[] toFloatArray() {
        return fill(new float[javaCount()], 'F', DType.FLOAT32, DType.FLOAT32);
    }

    /** The elements in row-major order, converted. */
    public double[] toDoubleArray() {
        return fill(new double[javaCount()], 'D', DType.FLOAT64, DType.FLOAT64);
    }

    /** The elements in row-major order, converted. For the bytes of any type, see {@link #copyTo}. */
    public byte[] toByteArray() {
        return fill(new byte[javaCount()], 'B', DType.INT8, DType.UINT8);
    }

    /** The elements in row-major order, converted. */
    public short[] toShortArray() {
        return fill(new short[javaCount()], 'S', DType.INT16, DType.UINT16);
    }

    /** The elements in row-major order, converted. */
    public int[] toIntArray() {
        return fill(new int[javaCount()], 'I', DType.INT32, DType.UINT32);
    }

    /** The elements in row-major order, converted. */
    public long[] toLongArray() {
        return fill(new long[javaCount()], 'J', DType.INT64, DType.UINT64);
    }

    /** The elements in row-major order: true for anything but zero. */
    public boolean[] toBooleanArray() {
        byte[] bytes = fill(new byte[javaCount()], 'B', DType.BOOL, DType.BOOL);
        boolean[] values = new boolean[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            values[i] = bytes[i] != 0;
        }
        return values;
    }

    /** The elements of an array of strings, in row-major order. */
    public String[] toStringArray() {
        // A broadcast view can stand for more text than there is memory.
        javaCount();
        javaLength(byteLength(), "bytes");
        return new Wire(Native.arrayStrings(handle)).list(Wire::text).toArray(new String[0]);
    }

    /**
     * Copies the elements to {@code dst} in {@code order}, advances its position and returns the bytes copied. The
     * array's own memory is refused as a destination.
     */
    public int copyTo(ByteBuffer dst, Order order) {
        return Memory.advance(dst, copyTo(Memory.ofElements(dst, dtype), order));
    }

    /** {@link #copyTo(ByteBuffer, Order)} for any length. */
    public long copyTo(Memory dst, Order order) {
        return Native.arrayCopyTo(handle, dst, order.letter, dtype.code);
    }

    /**
     * The array's own memory as a direct, little-endian buffer, without a copy. The elements must be dense in the
     * array's order; a compressed array is first decompressed in place.
     *
     * <p>The buffer stays valid after the array is closed. Until it has been garbage collected, the memory is not
     * freed and cannot be compressed in place. Do not write the buffer while a call uses the array.
     */
    public ByteBuffer asByteBuffer() {
        if (dtype.size() == 0) {
            throw new NdpressException.Unsupported("strings have no buffer of their own; copyTo gives their bytes");
        }
        int length = javaLength(byteLength(), "bytes");
        Handle pin = new Handle(Native.pinDense(handle), length);
        ByteBuffer buffer = Native.pinnedBuffer(pin, length == 0 ? 0 : offset * dtype.size(), length);
        // Slices and views of a direct buffer keep it reachable, and until then the action keeps the pin so.
        Handle.CLEANER.register(buffer, pin::close);
        return (isWritable() ? buffer : buffer.asReadOnlyBuffer()).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Gives the address of the array's own memory. A compressed array is first decompressed in place. */
    public Pinned pin() {
        return new Pinned(new Handle(Native.pin(handle)));
    }

    /** Releases the array. Its views keep the elements alive. */
    @Override
    public void close() {
        handle.close();
    }

    /** The type and the shape, such as {@code FLOAT32[2, 3]}. */
    @Override
    public String toString() {
        return dtype + Arrays.toString(shape);
    }

    static long countOf(long[] shape) {
        return Arrays.stream(shape).reduce(1, (product, size) -> product * size);
    }

    private int javaCount() {
        return javaLength(count(), "elements");
    }

    private static int javaLength(long length, String unit) {
        if (length > MOST_JAVA_ELEMENTS) {
            throw new NdpressException.Limit(length + " " + unit + " are more than a Java array or buffer holds;"
                    + " take slices, or copy to a Memory");
        }
        return (int) length;
    }

    private <T> T fill(T values, char element, DType signed, DType unsigned) {
        DType target = dtype == unsigned ? unsigned : signed;
        Native.arrayCopyTo(handle, Memory.ofArray(values, element, count() * target.size()), 'c', target.code);
        return values;
    }

    private static long[] widen(int[] dimensions) {
        return Arrays.stream(dimensions).asLongStream().toArray();
    }

    private static Wire.Out operand(NdArray array) {
        return new Wire.Out().number('L').handle(array.handle);
    }

    private static Wire.Out operand(Number value) {
        boolean whole = !(value instanceof Double || value instanceof Float)
                && value.doubleValue() == (double) value.longValue();
        Wire.Out out = new Wire.Out().number(whole ? 'J' : 'D');
        return whole ? out.number(value.longValue()) : out.real(value.doubleValue());
    }

    private Object writeReplace() {
        return new SerialArray(this);
    }

    private void readObject(ObjectInputStream in) throws InvalidObjectException {
        throw new InvalidObjectException("an NdArray is never serialized as itself");
    }
}
