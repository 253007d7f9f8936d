package io.ndpress;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** What the library calls for the ranges of a {@link RangeSource}. */
final class RangeAdapter {
    private final RangeSource source;

    RangeAdapter(RangeSource source) {
        this.source = Objects.requireNonNull(source, "source is null");
    }

    /** Takes an offset and a length for each range. */
    Iterator<byte[]> fetch(long[] ranges) throws IOException {
        List<Future<byte[]>> started = new ArrayList<>();
        try {
            for (int i = 0; i < ranges.length; i += 2) {
                started.add(source.fetch(ranges[i], (int) ranges[i + 1]));
            }
            List<byte[]> fetched = new ArrayList<>();
            for (Future<byte[]> range : started) {
                fetched.add(range.get());
            }
            return fetched.iterator();
        } catch (ExecutionException failed) {
            Throwable cause = failed.getCause();
            throw cause instanceof IOException ? (IOException) cause : new IOException(cause);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a range");
        } finally {
            started.forEach(range -> range.cancel(true));
        }
    }
}
