package io.ndpress;

import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** What one of the {@link Frames} says of itself. It never changes. */
public final class FrameInfo extends ValueObject {
    private final DType dtype;
    private final long[] shape;
    private final Order order;
    private final ByteOrder byteOrder;
    private final long byteLength;
    private final String codec;
    private final boolean isBuiltIn;
    private final boolean isDelta;
    private final Optional<String> typeText;

    private FrameInfo(Wire wire) {
        dtype = wire.dtype();
        shape = wire.numbers();
        order = wire.order();
        byteOrder = wire.flag() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        byteLength = wire.number();
        codec = wire.text();
        isBuiltIn = wire.flag();
        isDelta = wire.flag();
        typeText = wire.optional(Wire::text);
    }

    /** Reads the header of a whole frame. A damaged header is refused, and so is a frame that is cut or too long. */
    public static FrameInfo of(byte[] frame) {
        return of(Memory.of(frame));
    }

    /** {@link #of(byte[])} for any length. */
    public static FrameInfo of(Memory frame) {
        Loader.load();
        return new FrameInfo(new Wire(Native.frameInfo(frame)));
    }

    /** The element type. */
    public DType dtype() {
        return dtype;
    }

    /** If the elements are only the words of a type that ndpress lacks, its name, as {@link TensorInfo#typeText}. */
    public Optional<String> typeText() {
        return typeText;
    }

    /** The size of each dimension. */
    public long[] shape() {
        return shape.clone();
    }

    /** Which dimension is the fastest. */
    public Order order() {
        return order;
    }

    /** The byte order in which {@link Frames#decode} gives the elements. */
    public ByteOrder byteOrder() {
        return byteOrder;
    }

    /** The bytes that decoding gives. */
    public long byteLength() {
        return byteLength;
    }

    /** The codec's name, in upper case. */
    public String codec() {
        return codec;
    }

    /** Whether the codec comes with ndpress. */
    public boolean isBuiltIn() {
        return isBuiltIn;
    }

    /** Whether decoding needs the base that the frame was made against. */
    public boolean isDelta() {
        return isDelta;
    }

    /** The codec, the type and the shape. */
    @Override
    public String toString() {
        return codec + ": " + dtype + Arrays.toString(shape);
    }

    @Override
    List<Object> fields() {
        return List.of(dtype, Arrays.toString(shape), order, byteOrder, byteLength, codec, isBuiltIn, isDelta, typeText);
    }
}
