package io.ndpress;

import java.util.List;
import java.util.OptionalDouble;

/**
 * The values of a tensor. They are taken as doubles, and the two parts of a complex element count as two. The range, the
 * mean and the RMS are those of the finite values, and empty if there are none.
 */
public final class Statistics extends ValueObject {
    private final OptionalDouble min;
    private final OptionalDouble max;
    private final OptionalDouble mean;
    private final OptionalDouble rms;
    private final long zeros;
    private final long nans;
    private final long infinities;

    Statistics(Wire wire) {
        min = wire.optionalReal();
        max = wire.optionalReal();
        mean = wire.optionalReal();
        rms = wire.optionalReal();
        zeros = wire.number();
        nans = wire.number();
        infinities = wire.number();
    }

    /** The least value. */
    public OptionalDouble min() {
        return min;
    }

    /** The greatest value. */
    public OptionalDouble max() {
        return max;
    }

    /** The mean. */
    public OptionalDouble mean() {
        return mean;
    }

    /** The root mean square. */
    public OptionalDouble rms() {
        return rms;
    }

    /** The number of zeros, of either sign. */
    public long zeros() {
        return zeros;
    }

    /** The number of NaNs. */
    public long nans() {
        return nans;
    }

    /** The number of infinities, of either sign. */
    public long infinities() {
        return infinities;
    }

    @Override
    public String toString() {
        return (min.isEmpty() ? "" : min.getAsDouble() + " to " + max.getAsDouble() + ", mean " + mean.getAsDouble() + ", ")
                + zeros + " zeros, " + nans + " NaNs, " + infinities + " infinities";
    }

    @Override
    List<Object> fields() {
        return List.of(min, max, mean, rms, zeros, nans, infinities);
    }
}
