package io.ndpress;

import java.util.List;

/**
 * How far a result is from its original. The errors are over the values that are finite in both. Every other value
 * that changed is counted in {@link #nonFiniteChanges}, so a result is exact only if that is 0 too.
 */
public final class Loss extends ValueObject {
    private final double maxAbsError;
    private final double relativeRmse;
    private final long clamped;
    private final long becameNan;
    private final long becameInfinite;
    private final long becameFinite;

    Loss(Wire wire) {
        maxAbsError = wire.real();
        relativeRmse = wire.real();
        clamped = wire.number();
        becameNan = wire.number();
        becameInfinite = wire.number();
        becameFinite = wire.number();
    }

    /** Compares two numeric arrays of one shape. Either may be compressed. */
    public static Loss between(NdArray original, NdArray result) {
        return new Loss(new Wire(Native.lossBetween(original.handle, result.handle)));
    }

    /** The largest absolute error. */
    public double maxAbsError() {
        return maxAbsError;
    }

    /** The root mean square of the error over that of the original: 0 is exact, and 1 is as bad as zeros. */
    public double relativeRmse() {
        return relativeRmse;
    }

    /** The number of finite values that were clamped or became infinite. */
    public long clamped() {
        return clamped;
    }

    /** The number of values that are NaN in the result, and were finite or infinite. */
    public long becameNan() {
        return becameNan;
    }

    /** The number of values that are infinite in the result, and were finite, NaN or the other infinity. */
    public long becameInfinite() {
        return becameInfinite;
    }

    /** The number of values that are finite in the result, and were NaN or infinite. */
    public long becameFinite() {
        return becameFinite;
    }

    /** The number of values that became, or ceased to be, NaN or infinite: the sum of the three counts before. */
    public long nonFiniteChanges() {
        return becameNan + becameInfinite + becameFinite;
    }

    @Override
    public String toString() {
        return "max error " + maxAbsError + ", relative RMSE " + relativeRmse + ", " + clamped + " clamped"
                + (nonFiniteChanges() == 0 ? "" : ", " + nonFiniteChanges() + " changed to or from NaN or infinity");
    }

    @Override
    List<Object> fields() {
        return List.of(maxAbsError, relativeRmse, clamped, becameNan, becameInfinite, becameFinite);
    }
}
