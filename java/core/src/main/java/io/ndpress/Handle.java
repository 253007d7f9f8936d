package io.ndpress;

import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The number of a native object. Native methods take the handle rather than the number, which keeps it reachable.
 *
 * <p>The collector sees only this small object, not the memory behind it, so it might never run. As direct buffers
 * do, handles therefore ask for a collection when they come to hold much more than before.
 */
final class Handle {
    static final Cleaner CLEANER = Cleaner.create();

    private static final long HEADROOM = Math.max(64L << 20, Runtime.getRuntime().maxMemory() / 4);
    private static final AtomicLong HELD = new AtomicLong();
    private static final AtomicLong COLLECT_AT = new AtomicLong(HEADROOM);

    final long id;
    private final Release release;
    private final Cleaner.Cleanable cleanable;

    Handle(long id) {
        this(id, 0);
    }

    Handle(long id, long bytes) {
        this.id = id;
        release = new Release(id, bytes);
        cleanable = CLEANER.register(this, release);
        long before = HELD.getAndAdd(bytes);
        long limit = COLLECT_AT.get();
        if (bytes > 0 && before > limit && COLLECT_AT.compareAndSet(limit, before + HEADROOM)) {
            System.gc();
        }
    }

    /** A handle that is never released. One that waited in the cleaner would keep its class loader alive. */
    static Handle permanent(long id) {
        Handle handle = new Handle(id);
        handle.release.isPermanent = true;
        handle.cleanable.clean();
        return handle;
    }

    void close() {
        release.wasClosed = true;
        cleanable.clean();
    }

    private static final class Release implements Runnable {
        private final long id;
        private final long bytes;
        private volatile boolean wasClosed;
        private volatile boolean isPermanent;

        Release(long id, long bytes) {
            this.id = id;
            this.bytes = bytes;
        }

        @Override
        public void run() {
            if (isPermanent) {
                return;
            }
            Native.release(id);
            long held = HELD.addAndGet(-bytes);
            // A program that closes its arrays pays for a collection only at a new peak.
            if (!wasClosed && bytes > 0) {
                COLLECT_AT.accumulateAndGet(held + HEADROOM, Math::min);
            }
        }
    }
}
