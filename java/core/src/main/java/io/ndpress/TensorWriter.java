package io.ndpress;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/**
 * Writes tensors to a file of any {@link Format}, one after another.
 *
 * <p><b>Only {@link #finish()} completes the file.</b> Closing without it discards all that was not
 * {@linkplain #flush() flushed}, so that an exception never leaves half a model behind. A call that is refused changes
 * nothing; one that fails halfway, as on a full disk, ends the writer.
 */
public final class TensorWriter implements AutoCloseable {
    final Handle handle;
    private DType begun = DType.UINT8;

    private TensorWriter(long id) {
        handle = new Handle(id);
    }

    /** The format's name. */
    public synchronized String format() {
        return Native.writerFormat(handle);
    }

    /** Whether a tensor of that name has been written, or was in the archive that is appended to. */
    public synchronized boolean contains(String name) {
        return Native.writerContains(handle, name);
    }

    /**
     * Sets the codec of the plain arrays that follow. Those whose type it does not take are kept exactly. With null,
     * the default, an archive uses EXACT and other formats use none.
     */
    public synchronized void setCodec(Codec codec) {
        Native.writerSetCodec(handle, codec == null ? null : codec.handle);
    }

    /**
     * Cuts the plain arrays of this rank that follow into tiles of this shape, so that a box of one is read quickly.
     * Without a shape, the default, an archive's segments are runs of rows.
     */
    public synchronized void setTile(long... shape) {
        Native.writerSetTile(handle, shape);
    }

    /** Stores text under a key. A format that has no place for it refuses. */
    public synchronized void setMetadata(String key, String value) throws IOException {
        Native.writerSetMetadata(handle, key, value);
    }

    /** Checks and stores the JSON of {@link TensorReader#state}. The tensors that it names are written like any other. */
    public synchronized void setState(String json) throws IOException {
        Native.writerSetState(handle, json);
    }

    /** Writes an array or a view. One that is compressed is written as it is, if the format can hold that. */
    public synchronized void write(String name, NdArray array) throws IOException {
        Native.writerWrite(handle, name, array.handle);
    }

    /**
     * {@link #write} for many arrays, in the order of the map, and the fastest way to save a model: all threads work
     * across the arrays. If a name or a type is refused, nothing has been written.
     */
    public synchronized void writeMany(Map<String, NdArray> tensors) throws IOException {
        Native.writerWriteMany(handle, new Wire.Out().list(tensors.entrySet(),
                (out, tensor) -> out.text(tensor.getKey()).handle(tensor.getValue().handle)));
    }

    /** Starts a tensor whose elements come through {@code writePiece}, in {@code order}. */
    public synchronized void begin(String name, DType dtype, Order order, long... shape) throws IOException {
        Native.writerBegin(handle, name, dtype.code, order.letter, shape);
        begun = dtype;
    }

    /** Writes the next whole elements of the tensor that was begun, and advances the buffer's position. */
    public synchronized void writePiece(ByteBuffer elements) throws IOException {
        writePiece(Memory.ofElements(elements, begun));
        elements.position(elements.limit());
    }

    /** {@link #writePiece(ByteBuffer)} for any length. */
    public synchronized void writePiece(Memory elements) throws IOException {
        Native.writerWritePiece(handle, elements);
    }

    /** Ends the tensor that was begun. All its elements must have been written. */
    public synchronized void end() throws IOException {
        Native.writerEnd(handle);
    }

    /**
     * Makes all that was written to an archive durable: it can be read with the option {@code salvage}, and appended
     * to, even if the program is then killed. Unless the writer appends, the first flush replaces a file at its path.
     */
    public synchronized void flush() throws IOException {
        Native.writerFlush(handle);
    }

    /** Completes the file. Inside a tensor that is refused; otherwise the writer ends, also if this fails. */
    public synchronized void finish() throws IOException {
        Native.writerFinish(handle);
    }

    /** Releases the writer, <b>without finishing the file</b>. A stream stays open. */
    @Override
    public void close() {
        handle.close();
    }

    /** Configures and opens writers. From {@link Ndpress#writer()}. */
    public static final class Builder {
        final Handle context;
        private final FileOptions options = new FileOptions();
        private ProgressListener listener;

        Builder(Handle context) {
            this.context = context;
        }

        /**
         * Sets an option, which is checked on opening.
         *
         * <ul>
         *   <li>{@code format}: a {@link Format}'s name, or {@code auto} (default): by the path's extension, or else
         *       {@code ndp}.
         *   <li>{@code append}: {@code true} adds to the archive at the path, finished or not, or starts one.
         *   <li>{@code overwrite}: {@code false} refuses to replace an existing file.
         *   <li>{@code sync}: {@code false} lets {@link TensorWriter#finish()} return before the file is on disk.
         *   <li>{@code deflate}: {@code true} writes {@code .npz} as {@code savez_compressed} does.
         *   <li>{@code era}: for ND4J's streams, {@code a} (up to 1.0.0-beta), {@code b} (beta2, beta3) or {@code c}
         *       (default; from beta4).
         *   <li>{@code base}: the path of a {@linkplain #addBase base}. Each call adds one.
         *   <li>{@code deduplicate}: {@code true} makes an archive store once what comes again, and store a tensor that
         *       resembles an earlier one as a difference. Unless the output is a file, a temporary file gets a copy.
         * </ul>
         */
        public Builder set(String key, String value) {
            options.set(key, value);
            return this;
        }

        /**
         * Adds a file, a folder or an archive to store tensors against, which are matched by name and shape. <b>The new
         * archive cannot be read without it.</b> A base that needs a base must come with that, given here or to its own
         * reader. It may be closed once the writer is open.
         */
        public Builder addBase(TensorReader base) {
            options.addBase(base);
            return this;
        }

        /** Tells {@code listener} how far each write has come. Cancelling ends the writer. */
        public Builder progress(ProgressListener listener) {
            this.listener = listener;
            return this;
        }

        /** Writes a file of the default file system. One that is there stays until the writer flushes or finishes. */
        public TensorWriter open(Path path) throws IOException {
            return new TensorWriter(Native.writerNew(context, target(Objects.requireNonNull(path)), null, listener));
        }

        /** Writes to a stream. */
        public TensorWriter open(OutputStream stream) throws IOException {
            Objects.requireNonNull(stream, "stream is null");
            return new TensorWriter(Native.writerNew(context, target(null), stream, listener));
        }

        Wire.Out target(Path path) {
            return options.writeTo(new Wire.Out().optional(path, Wire.Out::path));
        }
    }
}
