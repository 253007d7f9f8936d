package io.ndpress;

import java.util.List;

/** Evenly spaced indices along one dimension, for {@link TensorReader#readSlice}. */
public final class Slice extends ValueObject {
    private final long start;
    private final long count;
    private final long step;

    /** {@code count} indices from {@code start}, {@code step} apart. The step may be negative, but not 0. */
    public Slice(long start, long count, long step) {
        this.start = start;
        this.count = count;
        this.step = step;
    }

    /** The first index. */
    public long start() {
        return start;
    }

    /** How many there are. */
    public long count() {
        return count;
    }

    /** From one to the next. */
    public long step() {
        return step;
    }

    @Override
    public String toString() {
        return count + " from " + start + " by " + step;
    }

    @Override
    List<Object> fields() {
        return List.of(start, count, step);
    }
}
