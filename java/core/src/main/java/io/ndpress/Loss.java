package io.ndpress;

/** How far a result is from its original, over the values that are finite in both. */
public final class Loss {
    private final double maxAbsError;
    private final double relativeRmse;
    private final long clamped;

    Loss(Wire wire) {
        maxAbsError = wire.real();
        relativeRmse = wire.real();
        clamped = wire.number();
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

    @Override
    public String toString() {
        return "max error " + maxAbsError + ", relative RMSE " + relativeRmse + ", " + clamped + " clamped";
    }
}
