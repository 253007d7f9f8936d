package io.ndpress;

/**
 * Keeps an array's memory alive and in place, so that native code can use it. From {@link NdArray#pin()}.
 *
 * <p>Until this is closed or garbage collected, the array cannot be compressed in place.
 */
public final class Pinned implements AutoCloseable {
    private final Handle handle;
    private final long address;

    Pinned(Handle handle) {
        this.handle = handle;
        address = Native.pinnedAddress(handle);
    }

    /**
     * The address of the element whose indices are all zero; the strides lead to the others. Write through it only if
     * the array is writable, and not while a call uses the array.
     */
    public long address() {
        return address;
    }

    /** Makes the address invalid. The memory is freed if the array and its views are closed too. */
    @Override
    public void close() {
        handle.close();
    }
}
