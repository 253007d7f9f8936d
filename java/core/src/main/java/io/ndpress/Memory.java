package io.ndpress;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * A run of bytes of any length, for the calls that would otherwise stop at a {@link ByteBuffer}'s 2 GiB. It has no
 * position and no byte order: elements in it are little-endian.
 */
public final class Memory {
    private static final char OFF_HEAP = 0;

    // The library reads these five fields.
    private final Object base;
    private final char element;
    private final long start;
    private final long length;
    private final boolean writable;

    private Memory(Object base, char element, long start, long length, boolean writable) {
        this.base = base;
        this.element = element;
        this.start = start;
        this.length = length;
        this.writable = writable;
    }

    /** All of {@code bytes}. */
    public static Memory of(byte[] bytes) {
        return ofArray(bytes, 'B', bytes.length);
    }

    /** The bytes that now remain in {@code buffer}. Calls on the result leave the buffer's position alone. */
    public static Memory of(ByteBuffer buffer) {
        // Another thread may move the original's position and limit.
        ByteBuffer fixed = buffer.slice();
        int length = fixed.capacity();
        if (fixed.isDirect()) {
            Loader.load();
            return new Memory(fixed, OFF_HEAP, Native.address(fixed), length, !fixed.isReadOnly());
        }
        if (fixed.hasArray()) {
            return new Memory(fixed.array(), 'B', fixed.arrayOffset(), length, true);
        }
        byte[] copy = new byte[length];
        fixed.get(copy);
        return new Memory(copy, 'B', 0, length, false);
    }

    /**
     * Native memory that another library has allocated, such as ND4J's. <b>A wrong address or length crashes the
     * JVM</b>, because nothing can check them.
     *
     * <p>The {@code length} bytes at {@code address} must stay valid while ndpress uses them, and be writable unless
     * you pass on {@link #readOnly()}. ndpress keeps {@code owner} reachable for that long.
     */
    public static Memory unsafe(long address, long length, Object owner) {
        if (length < 0 || address == 0 && length > 0) {
            throw new IllegalArgumentException("there are no " + length + " bytes at the address " + address);
        }
        return new Memory(Objects.requireNonNull(owner, "owner is null"), OFF_HEAP, address, length, true);
    }

    /** All of a primitive array, whose elements have JNI's letter {@code element}. */
    static Memory ofArray(Object array, char element, long bytes) {
        return new Memory(array, element, 0, bytes, true);
    }

    /** Refuses Java's default order, in which {@code putFloat} and the like would not mean what ndpress does. */
    static Memory ofElements(ByteBuffer buffer, DType dtype) {
        if (dtype.size() != 1 && buffer.order() != ByteOrder.LITTLE_ENDIAN) {
            throw new IllegalArgumentException("the buffer is big-endian, but " + dtype
                    + " elements are little-endian; call order(ByteOrder.LITTLE_ENDIAN) on it");
        }
        return of(buffer);
    }

    static int advance(ByteBuffer buffer, long bytes) {
        buffer.position(buffer.position() + (int) bytes);
        return (int) bytes;
    }

    boolean isOffHeap() {
        return element == OFF_HEAP;
    }

    /** The number of bytes. */
    public long length() {
        return length;
    }

    /** The {@code length} bytes from {@code offset} on. */
    public Memory slice(long offset, long length) {
        if (offset < 0 || length < 0 || offset > this.length - length) {
            throw new IllegalArgumentException(length + " bytes from " + offset + " on are not within " + this.length);
        }
        return new Memory(base, element, start + offset, length, writable);
    }

    /** The same bytes, which ndpress will refuse to write. */
    public Memory readOnly() {
        return new Memory(base, element, start, length, false);
    }
}
