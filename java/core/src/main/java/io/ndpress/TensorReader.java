package io.ndpress;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the tensors of a file of any {@link Format}, or of all files in a folder. Opening lists them without reading
 * them. A tensor is picked by its {@linkplain TensorInfo#fullName() full name}, or by its name if no other has that.
 */
public final class TensorReader implements AutoCloseable {
    final Handle handle;

    private TensorReader(long id) {
        handle = new Handle(id);
    }

    /** The format's name, or {@code folder}. */
    public String format() {
        return Native.readerFormat(handle);
    }

    /** The tensors, in the order of the file. For an archive that is read in one pass, those met so far. */
    public List<TensorInfo> tensors() {
        return new Wire(Native.readerTensors(handle)).list(TensorInfo::new);
    }

    /** The tensor of that name. */
    public TensorInfo tensor(String name) {
        return new TensorInfo(new Wire(Native.readerFind(handle, name)));
    }

    /**
     * The tensors that make up a folder's model. That leaves out those of PyTorch and GGUF files beside files of other
     * formats, and those whose name a shard index gives to another file.
     */
    public List<TensorInfo> primaryTensors() {
        return new Wire(Native.readerPrimaryTensors(handle)).list(TensorInfo::new);
    }

    /** The shortest name that reads this tensor: for one from a folder, without its path if that is enough. */
    public String uniqueName(TensorInfo tensor) {
        return Native.readerUniqueName(handle, tensor.fullName());
    }

    /** The bases that the input is stored against. Their own bases are not among them. */
    public List<BaseUse> bases() {
        return new Wire(Native.readerBases(handle)).list(BaseUse::new);
    }

    /** The elements of all primary tensors. */
    public long parameterCount() {
        return Native.readerParameterCount(handle);
    }

    /** The primary tensors added up by type, the most bytes first. */
    public List<TypeTotal> totals() {
        return new Wire(Native.readerTotals(handle)).list(TypeTotal::new);
    }

    /** Reads a tensor in bounded memory, and describes its values. Empty for strings and opaque types. */
    public Optional<Statistics> statistics(String name) throws IOException {
        return new Wire(Native.readerStatistics(handle, name)).optional(Statistics::new);
    }

    /** Fails if a folder's shard index names a shard or a tensor that is not there, or cannot be read. */
    public void checkShards() throws IOException {
        Native.readerCheckShards(handle);
    }

    /** The dicts, lists and scalars around a checkpoint's tensors, as the JSON of the manual's format-state.md. */
    public Optional<String> state() throws IOException {
        return new Wire(Native.readerState(handle)).optional(Wire::text);
    }

    /** The files in a folder or an archive; for any other file, that file alone. */
    public List<MemberInfo> members() {
        return new Wire(Native.readerMembers(handle)).list(MemberInfo::new);
    }

    /** The text metadata of all members. Of several values for one key, the last counts. */
    public Map<String, String> metadata() {
        return new Wire(Native.readerMetadata(handle)).pairs();
    }

    /** What the option {@code salvage} found to be wrong. The tensors that are lost are not listed. */
    public List<Damage> damage() {
        return new Wire(Native.readerDamage(handle)).list(Damage::new);
    }

    /** About the files of a folder that seem meant to hold tensors, but could not be understood. */
    public List<String> warnings() {
        return new Wire(Native.readerWarnings(handle)).list(Wire::text);
    }

    /**
     * Steps to the next tensor, if there is one. It must not run beside another call on this reader.
     *
     * <p>With the option {@code one_pass} this is the way through a stream: only the current tensor can be read, once,
     * and an archive has been checked whole when there is no next one.
     */
    public Optional<TensorInfo> next() throws IOException {
        return new Wire(Native.readerNext(handle)).optional(TensorInfo::new);
    }

    /** Reads a tensor as it went in: an array that was written compressed comes compressed, and any other decoded. */
    public NdArray read(String name) throws IOException {
        return NdArray.owning(Native.readerRead(handle, name, false));
    }

    /** Like {@link #read}, but any tensor that has a codec stays compressed. */
    public NdArray readCompressed(String name) throws IOException {
        return NdArray.owning(Native.readerRead(handle, name, true));
    }

    /**
     * {@link #read} for many tensors, and the fastest way to load a model: all threads work across the tensors, and a
     * {@link RangeSource} is asked for them together. {@code max_bytes} applies to their sum.
     */
    public List<NdArray> readMany(List<String> names) throws IOException {
        return new Wire(Native.readerReadMany(handle, new Wire.Out().list(names, Wire.Out::text))).list(NdArray::owning);
    }

    /**
     * Decodes each named tensor into the start of its memory, in {@code order} and in the way of {@link #readMany}. If
     * one destination is too short, none is touched.
     */
    public void readManyInto(Map<String, Memory> destinations, Order order) throws IOException {
        List<Memory> memories = new ArrayList<>();
        Wire.Out names = new Wire.Out().list(destinations.entrySet(), (out, destination) -> {
            out.text(destination.getKey());
            memories.add(destination.getValue());
        });
        Native.readerReadManyInto(handle, names, memories.toArray(new Memory[0]), order.letter);
    }

    /** Reads the box with that first index and shape. Of an archive it touches only the segments that meet the box. */
    public NdArray readBox(String name, long[] start, long[] shape) throws IOException {
        return NdArray.owning(Native.readerReadBox(handle, name, start, shape));
    }

    /**
     * Reads what the slices pick along the first dimensions, and all of the others, into a new row-major array. Of an
     * archive it decodes only the segments that hold a picked element. The reader keeps the last of them, 64 MiB at
     * most, so that reading rows in order decodes each once.
     */
    public NdArray readSlice(String name, Slice... slices) throws IOException {
        Wire.Out fields =
                new Wire.Out().list(List.of(slices), (out, it) -> out.number(it.start()).number(it.count()).number(it.step()));
        return NdArray.owning(Native.readerReadSlice(handle, name, fields));
    }

    /** Decodes a tensor into {@code dst} in {@code order}, advances its position and returns the bytes written. */
    public int readInto(String name, ByteBuffer dst, Order order) throws IOException {
        return Memory.advance(dst, readInto(name, Memory.ofElements(dst, tensor(name).dtype()), order));
    }

    /** {@link #readInto(String, ByteBuffer, Order)} for any length. */
    public long readInto(String name, Memory dst, Order order) throws IOException {
        return Native.readerReadInto(handle, name, dst, order.letter);
    }

    /** {@link #readBox} into {@code dst} in {@code order}. Advances its position and returns the bytes written. */
    public int readBoxInto(String name, long[] start, long[] shape, ByteBuffer dst, Order order) throws IOException {
        Memory memory = Memory.ofElements(dst, tensor(name).dtype());
        return Memory.advance(dst, readBoxInto(name, start, shape, memory, order));
    }

    /** {@link #readBoxInto(String, long[], long[], ByteBuffer, Order)} for any length. */
    public long readBoxInto(String name, long[] start, long[] shape, Memory dst, Order order) throws IOException {
        return Native.readerReadBoxInto(handle, name, start, shape, dst, order.letter);
    }

    /**
     * The bytes of one of the {@linkplain #members() members}, as decompressing would restore them. Of an archive it
     * decodes no other member. For 2 GiB or more, use {@link Task#decompress(Path, Path)} with the option {@code only}.
     */
    public byte[] readMember(String path) throws IOException {
        return Native.readerReadMember(handle, path);
    }

    /** Loads the SameDiff graph that the input is, or that its archive was made from. */
    public Graph graph() throws IOException {
        return new Graph(Native.graphRead(handle));
    }

    /** Releases the reader. The arrays that it read stay valid, and a stream or channel stays open. */
    @Override
    public void close() {
        handle.close();
    }

    /** Configures and opens readers. From {@link Ndpress#reader()}. */
    public static final class Builder {
        private final Handle context;
        private final FileOptions options = new FileOptions();
        private ProgressListener listener;

        Builder(Handle context) {
            this.context = context;
        }

        /**
         * Sets an option, which is checked on opening.
         *
         * <ul>
         *   <li>{@code format}: a {@link Format}'s name, or {@code auto} (default) to tell it from the content.
         *   <li>{@code one_pass}: {@code true} reads a stream as it arrives, through {@link TensorReader#next()}. By
         *       default it is first copied to an unnamed temporary file.
         *   <li>{@code skip_unreadable}: {@code true} leaves out of a folder what cannot be read or is still being
         *       written. That suits a base.
         *   <li>{@code any_file}: {@code true} opens a file of no known format as plain bytes, without tensors.
         *   <li>{@code salvage}: {@code true} opens an archive that is unfinished, cut or damaged, with the tensors
         *       that are left.
         *   <li>{@code exclude}: a glob for the files and folders to leave out of a folder. Each call adds one.
         *   <li>{@code base}: the path of a {@linkplain #addBase base}. Each call adds one.
         * </ul>
         */
        public Builder set(String key, String value) {
            options.set(key, value);
            return this;
        }

        /**
         * Adds a file, a folder or an archive in which to look for what the input is stored against. Give every link of
         * a chain, in any order, or a folder that holds them. Listing needs no base. It may be closed once the new reader
         * is open.
         */
        public Builder addBase(TensorReader base) {
            options.addBase(base);
            return this;
        }

        /** Tells {@code listener} how far each read has come. Cancelling ends that read alone. */
        public Builder progress(ProgressListener listener) {
            this.listener = listener;
            return this;
        }

        /** Opens a file or a folder of the default file system. It must not change while the reader is open. */
        public TensorReader open(Path path) throws IOException {
            return new TensorReader(Native.readerOfPath(context, options(), listener, NativePath.bytesOf(path)));
        }

        /** Opens a copy of a file's bytes. */
        public TensorReader open(byte[] bytes) throws IOException {
            return open(Memory.of(bytes));
        }

        /** Opens a file's bytes. Those off the heap are used in place, and must not change while the reader is open. */
        public TensorReader open(Memory bytes) throws IOException {
            return new TensorReader(Native.readerOfMemory(context, options(), listener, bytes));
        }

        /** Opens all that is left of a stream. */
        public TensorReader open(InputStream stream) throws IOException {
            return openSource(Source.of(stream), Source.UNKNOWN_LENGTH);
        }

        /** Opens all of a channel, and reads only the parts that are asked for. It moves the channel's position. */
        public TensorReader open(SeekableByteChannel channel) throws IOException {
            return openSource(Source.of(channel), channel.size());
        }

        /** Opens a file of {@code length} bytes that is slow to ask for, as in an object store. */
        public TensorReader open(RangeSource source, long length) throws IOException {
            RangeAdapter ranges = new RangeAdapter(source);
            return new TensorReader(Native.readerOfRanges(context, options(), listener, ranges, length));
        }

        private TensorReader openSource(Source source, long length) {
            return new TensorReader(Native.readerOfSource(context, options(), listener, source, length));
        }

        private Wire.Out options() {
            return options.writeTo(new Wire.Out());
        }
    }
}
