package io.ndpress;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * What the {@code ndpress} command does to files and folders, with the same safeguards: an output is never an input,
 * is no more readable than its input, and appears only if the input did not change meanwhile. From
 * {@link Ndpress#task()}.
 *
 * <p>It is a builder, and holds nothing to close. Once configured it can run any number of times, also on several
 * threads at once.
 */
public final class Task {
    /** The kinds of setting, in the order of the library's task.rs. */
    private enum Setting { OPTION, CODEC, RULE, PROTECT, BASE, ONTO }

    private final Handle context;
    private final List<Consumer<Wire.Out>> settings = new ArrayList<>();
    private ProgressListener listener;

    Task(Handle context) {
        this.context = context;
    }

    /**
     * Sets an option. For {@code rule}, {@code only}, {@code exclude}, {@code base} and {@code onto}, each call adds one
     * more. An option that has no effect on an output is named in the report's warnings.
     *
     * <ul>
     *   <li>{@code codec}: {@code NAME[,KEY=VALUE]...}, for the tensors that no rule matches. By default all are kept
     *       exactly. An optimizer's state is rounded only if a rule or {@code only} names it.
     *   <li>{@code rule}: {@code GLOB=NAME[,KEY=VALUE]...}. The first that matches a tensor's name counts.
     *   <li>{@code only}: a glob for the tensors that get {@code codec} in {@code compress}, for those to
     *       {@code convert}, or for the files to take out in {@code decompress}.
     *   <li>{@code min_rank}: tensors with fewer dimensions get neither {@code codec} nor {@code dtype}.
     *   <li>{@code exclude}: a glob for the files and folders to leave out of a folder.
     *   <li>{@code from}, {@code format}: the {@link Format} of the input and of the output; by default {@code auto}.
     *   <li>{@code dtype}: for {@code convert}, a new type for the tensors of its kind.
     *   <li>{@code tile}: for {@code convert}, the shape of {@link TensorWriter#setTile}, as in {@code 64,64}.
     *   <li>{@code deflate}, {@code era}: as for a {@linkplain TensorWriter.Builder#set writer}.
     *   <li>{@code salvage}: {@code true} takes what is sound of a damaged input, and reports the rest.
     *   <li>{@code overwrite}: {@code true} replaces an existing output. Unlike a writer's, it is off by default.
     *   <li>{@code sync}: {@code true} waits until the output is on disk. Unlike a writer's, it is off by default.
     *   <li>{@code remove_input}: {@code true} removes the input of {@code compress} or {@code decompress}, once the
     *       output is on disk and holds all of it.
     *   <li>{@code base}, {@code onto}: a path, as for {@link #addBase} and {@link #addOnto}. Each run opens it.
     *   <li>{@code deduplicate}: as for a writer. With {@code auto}, the default, it is on in {@code compress} from a
     *       path to a path.
     * </ul>
     */
    public Task set(String key, String value) {
        Objects.requireNonNull(key, "key is null");
        Objects.requireNonNull(value, "value is null");
        Native.taskCheckOption(context, key, value);
        return add(Setting.OPTION, out -> out.text(key).text(value));
    }

    /** The option {@code codec}. */
    public Task setCodec(Codec codec) {
        Handle handle = codec.handle;
        return add(Setting.CODEC, out -> out.handle(handle));
    }

    /** The option {@code rule}. */
    public Task addRule(String glob, Codec codec) {
        Objects.requireNonNull(glob, "glob is null");
        Handle handle = codec.handle;
        return add(Setting.RULE, out -> out.text(glob).handle(handle));
    }

    /**
     * Adds a base, which must be open when the task runs. An input that needs a base is read with it. Otherwise an
     * archive that {@code compress} or {@code convert} writes is stored against it. No output replaces a base, and no
     * task removes one.
     */
    public Task addBase(TensorReader base) {
        Handle handle = base.handle;
        return add(Setting.BASE, out -> out.handle(handle));
    }

    /** Adds a base for {@code rebase} to store its output against. It must be open when the task runs. */
    public Task addOnto(TensorReader base) {
        Handle handle = base.handle;
        return add(Setting.ONTO, out -> out.handle(handle));
    }

    /** Refuses any output that would change this file or folder, such as an input whose turn has not come yet. */
    public Task protect(Path path) {
        Objects.requireNonNull(path, "path is null");
        return add(Setting.PROTECT, out -> out.path(path));
    }

    /** Tells {@code listener} how far a task has come. A cancelled task leaves no output at a path. */
    public Task progress(ProgressListener listener) {
        this.listener = listener;
        return this;
    }

    /** Stores any file or folder in an archive. Without a lossy codec, {@code decompress} gives it back. */
    public TensorFiles.Report compress(Input input, Output output) throws IOException {
        return new TensorFiles.Report(Native.taskCompress(context, settings(), listener, input, output));
    }

    /** {@link #compress(Input, Output)} from a path to a path. */
    public TensorFiles.Report compress(Path input, Path output) throws IOException {
        return compress(Input.of(input), Output.of(output));
    }

    /**
     * Restores the file or folder that an archive was made from. One that had no source file is converted instead: to
     * the format of the option or of the extension, or else to safetensors.
     */
    public TensorFiles.Report decompress(Input input, Output output) throws IOException {
        return new TensorFiles.Report(Native.taskDecompress(context, settings(), listener, input, output));
    }

    /** {@link #decompress(Input, Output)} from a path to a path. */
    public TensorFiles.Report decompress(Path input, Path output) throws IOException {
        return decompress(Input.of(input), Output.of(output));
    }

    /** Writes the input's tensors and metadata in the format of the option {@code format}, or of the extension. */
    public TensorFiles.Report convert(Input input, Output output) throws IOException {
        return new TensorFiles.Report(Native.taskConvert(context, settings(), listener, input, output));
    }

    /** {@link #convert(Input, Output)} from a path to a path. */
    public TensorFiles.Report convert(Path input, Path output) throws IOException {
        return convert(Input.of(input), Output.of(output));
    }

    /**
     * Writes an archive that restores the same as the input, and needs no base but those of {@code onto}. It is the same
     * base to other archives as the input is. Nothing is rounded again, so a lossy tensor that was a difference may grow.
     */
    public TensorFiles.Report rebase(Input input, Output output) throws IOException {
        return new TensorFiles.Report(Native.taskRebase(context, settings(), listener, input, output));
    }

    /** {@link #rebase(Input, Output)} from a path to a path. */
    public TensorFiles.Report rebase(Path input, Path output) throws IOException {
        return rebase(Input.of(input), Output.of(output));
    }

    /**
     * Decodes all of the input, and checks every checksum that its format has. Damage is an exception, and so is a file
     * of a folder that seems meant to hold tensors, but cannot be read.
     */
    public TensorFiles.Report verify(Input input) throws IOException {
        return new TensorFiles.Report(Native.taskVerify(context, settings(), listener, input));
    }

    /** {@link #verify(Input)} of a path. */
    public TensorFiles.Report verify(Path input) throws IOException {
        return verify(Input.of(input));
    }

    /**
     * Compares the tensors of two inputs of any formats, in bounded memory. How they are stored does not count. Tensors
     * are paired by their full names, and the rest by their names alone.
     */
    public Diff diff(Input first, Input second) throws IOException {
        return new Diff(new Wire(Native.taskDiff(context, settings(), listener, first, second)));
    }

    /** {@link #diff(Input, Input)} of two paths. */
    public Diff diff(Path first, Path second) throws IOException {
        return diff(Input.of(first), Input.of(second));
    }

    private Task add(Setting kind, Consumer<Wire.Out> fields) {
        settings.add(out -> fields.accept(out.number(kind.ordinal())));
        return this;
    }

    private Wire.Out settings() {
        return new Wire.Out().list(settings, (out, setting) -> setting.accept(out));
    }

    /** What a task reads. */
    public static final class Input {
        // The library reads these. Just one of the first four is not null.
        private final byte[] path;
        private final Memory memory;
        private final Object source;
        private final Object ranges;
        private final long length;

        private Input(byte[] path, Memory memory, Source source, RangeAdapter ranges, long length) {
            this.path = path;
            this.memory = memory;
            this.source = source;
            this.ranges = ranges;
            this.length = length;
        }

        /** A file or a folder of the default file system. */
        public static Input of(Path path) {
            return new Input(NativePath.bytesOf(path), null, null, null, 0);
        }

        /** A file's bytes. Those on the heap are copied, and others are used in place. */
        public static Input of(Memory bytes) {
            return new Input(null, Objects.requireNonNull(bytes, "bytes is null"), null, null, 0);
        }

        /** All that is left of a stream, which stays open. */
        public static Input of(InputStream stream) {
            return new Input(null, null, Source.of(stream), null, Source.UNKNOWN_LENGTH);
        }

        /** All of a channel, which stays open. Its position is moved. */
        public static Input of(SeekableByteChannel channel) throws IOException {
            return new Input(null, null, Source.of(channel), null, channel.size());
        }

        /** A file of {@code length} bytes that is slow to ask for, as in an object store. */
        public static Input of(RangeSource source, long length) {
            return new Input(null, null, null, new RangeAdapter(source), length);
        }
    }

    /** What a task writes. */
    public static final class Output {
        // The library reads these. Just one is not null.
        private final byte[] path;
        private final Object stream;

        private Output(byte[] path, OutputStream stream) {
            this.path = path;
            this.stream = stream;
        }

        /** A file or a folder of the default file system, which appears only when it is complete. */
        public static Output of(Path path) {
            return new Output(NativePath.bytesOf(path), null);
        }

        /** A stream, which is flushed and stays open. It cannot take a folder. */
        public static Output of(OutputStream stream) {
            return new Output(null, Objects.requireNonNull(stream, "stream is null"));
        }
    }
}
