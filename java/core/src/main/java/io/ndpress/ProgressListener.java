package io.ndpress;

/**
 * Hears how far a reader or writer has come, about once a MiB, on the thread that called it. It may read the array that
 * is being written, but setting its elements throws {@link IllegalStateException}.
 */
@FunctionalInterface
public interface ProgressListener {
    /**
     * Returns whether to go on. False ends the call with a {@link java.util.concurrent.CancellationException}, and an
     * exception ends it with that exception.
     *
     * @param done the uncompressed bytes of this call so far
     * @param total those of the whole call, or -1 if they are not known
     */
    boolean proceed(long done, long total);
}
