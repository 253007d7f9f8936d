package io.ndpress;

import java.io.IOException;
import java.util.concurrent.Future;

/**
 * A file that is slow to ask for, as in an object store. A reader merges the ranges that it will need, starts several
 * at once, and then waits for them. It keeps up to 256 MiB of what it has fetched, or {@code max_bytes} if that is less.
 */
@FunctionalInterface
public interface RangeSource {
    /**
     * Starts to fetch exactly the {@code length} bytes from {@code offset}, which lie inside the file. It is called on
     * the thread that reads. If one range fails, the others that were started with it are cancelled.
     */
    Future<byte[]> fetch(long offset, int length) throws IOException;
}
