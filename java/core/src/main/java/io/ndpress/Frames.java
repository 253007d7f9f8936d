package io.ndpress;

import java.nio.ByteOrder;
import java.util.Objects;

/**
 * Frames: one payload behind a small header with its codec, type and shape, checksummed under every codec. They are
 * what Python's {@code ndpress.compress}, Zarr and HDF5 store.
 *
 * <p>A frame that was made against a base is a delta, and decoding needs that base. Wherever a method takes a
 * {@code base}, it may be null. {@link FrameInfo} tells what a frame holds without decoding it.
 */
public final class Frames {
    private final Handle context;

    Frames(Handle context) {
        this.context = context;
    }

    /** The frame of {@code array}, which may be a view. */
    public byte[] toFrame(Codec codec, NdArray array) {
        return toFrame(codec, array, null);
    }

    /** The frame of {@code array} against {@code base}, which has its shape, and its type or another float type. */
    public byte[] toFrame(Codec codec, NdArray array, NdArray base) {
        return Native.frameOfArray(codec.handle, array.handle, base == null ? null : base.handle);
    }

    /** The array in a frame, which may be untrusted. */
    public NdArray fromFrame(byte[] frame) {
        return fromFrame(frame, null);
    }

    /** The array in a frame that was made against {@code base}. */
    public NdArray fromFrame(byte[] frame, NdArray base) {
        return NdArray.owning(Native.frameToArray(context, Memory.of(frame), base == null ? null : base.handle));
    }

    /** The room that {@link #encode} needs, in bytes. */
    public long bound(Codec codec, DType dtype, Order order, long... shape) {
        return Native.frameBound(codec.handle, dtype.code, order.letter, shape);
    }

    /**
     * Writes the dense elements {@code src} as a frame to {@code dst}, which has room for the bound, and returns the
     * frame's length. {@code order} and {@code byteOrder} say how the elements lie, and those of {@code base} too.
     */
    public long encode(Codec codec, Memory base, Memory src, Memory dst, DType dtype, Order order,
            ByteOrder byteOrder, long... shape) {
        boolean isBigEndian = Objects.requireNonNull(byteOrder, "byteOrder is null") == ByteOrder.BIG_ENDIAN;
        return Native.frameEncode(codec.handle, base, src, dst, dtype.code, order.letter, isBigEndian, shape);
    }

    /**
     * Decodes a frame into the start of {@code dst}, with the elements lying as they went in, and returns the bytes
     * written. {@code dst} may be {@code base} itself, which a damaged frame or a wrong base leaves as it was.
     */
    public long decode(Memory base, Memory frame, Memory dst) {
        return Native.frameDecode(context, base, frame, dst);
    }
}
