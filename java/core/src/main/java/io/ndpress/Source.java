package io.ndpress;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.util.Objects;

/** What the library calls for bytes. */
interface Source {
    /** The length of a stream. */
    long UNKNOWN_LENGTH = -1;

    /** A stream ignores the position. */
    int read(long position, byte[] into) throws IOException;

    static Source of(InputStream stream) {
        Objects.requireNonNull(stream, "stream is null");
        // Each call allocates its array, which a stream that gives little at a time would mostly leave empty.
        return (position, into) -> stream.readNBytes(into, 0, into.length);
    }

    static Source of(SeekableByteChannel channel) {
        return (position, into) -> {
            synchronized (channel) {
                return channel.position(position).read(ByteBuffer.wrap(into));
            }
        };
    }
}
