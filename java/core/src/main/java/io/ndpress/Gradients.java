package io.ndpress;

/**
 * ND4J's gradient encodings, which send steps of a threshold and keep the rest for the next round.
 *
 * <p>Encoding <b>changes its source</b>: what the message holds is subtracted, and the residual stays. Decoding
 * <b>adds</b> into a target. A message is an {@link DType#INT32} array of rank 1, and counts the elements in their
 * array's own order. After a failure every array is as it was.
 */
public final class Gradients {
    private final Handle context;

    Gradients(Handle context) {
        this.context = context;
    }

    /** Takes one step of {@code threshold} from each element of at least that magnitude, and lists their positions. */
    public NdArray encodeThreshold(NdArray source, float threshold) {
        return encodeThreshold(source, threshold, Long.MAX_VALUE);
    }

    /** {@link #encodeThreshold(NdArray, float)}, but only the first {@code boundary} such elements take a step. */
    public NdArray encodeThreshold(NdArray source, float threshold, long boundary) {
        return NdArray.owning(Native.encodeThreshold(context, source.handle, threshold, boundary));
    }

    /**
     * Takes the same steps as {@link #encodeThreshold(NdArray, float)}, and half a step from the other elements of at
     * most {@code -threshold / 2}. The message has two bits for each element.
     */
    public Bitmap encodeBitmap(NdArray source, float threshold) {
        return new Bitmap(new Wire(Native.encodeBitmap(context, source.handle, threshold)));
    }

    /** Adds the steps of either kind of message to {@code target}, which has as many elements as the source had. */
    public void addMessage(NdArray message, NdArray target) {
        Native.addMessage(context, message.handle, target.handle);
    }

    /** A bitmap message, and the count that tells when a threshold message would be shorter. */
    public static final class Bitmap implements AutoCloseable {
        private final NdArray message;
        private final long steps;

        private Bitmap(Wire wire) {
            message = new NdArray(wire, true);
            steps = wire.number();
        }

        /** The message. */
        public NdArray message() {
            return message;
        }

        /** The number of elements that took a step. */
        public long steps() {
            return steps;
        }

        /** Closes the message. */
        @Override
        public void close() {
            message.close();
        }
    }
}
