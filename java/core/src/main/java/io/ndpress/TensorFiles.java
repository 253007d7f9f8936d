package io.ndpress;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * What the {@code ndpress} command does to whole files and folders, in one pass and little memory. Progress goes to
 * the reader's listener.
 *
 * <p>{@code codecs} gives the codec for a tensor, or null to keep it exactly. A tensor whose type its codec does not
 * take is kept exactly too. It and {@code only} are asked at the start, about the tensors that the reader lists.
 * The codec that was set on the writer plays no part, and the writer ends also if the task fails.
 */
public final class TensorFiles {
    private TensorFiles() {}

    /** Stores the input in an empty archive, and finishes that. {@code decompress} gives it back byte for byte. */
    public static Report compress(TensorReader input, TensorWriter archive) throws IOException {
        return compress(input, archive, tensor -> null);
    }

    /** {@link #compress(TensorReader, TensorWriter)} with a choice of codecs, which may be lossy. */
    public static Report compress(TensorReader input, TensorWriter archive, Function<TensorInfo, Codec> codecs)
            throws IOException {
        return new Report(Native.taskCompress(input.handle, archive.handle, choose(input, tensor -> true, codecs)));
    }

    /**
     * Restores the file or folder that an archive was made from, under the options of {@code output}. An archive that
     * had no source file is converted instead: to the format of the options or the extension, or else to safetensors.
     */
    public static Report decompress(TensorReader archive, TensorWriter.Builder output, Path path) throws IOException {
        Wire.Out target = output.target(Objects.requireNonNull(path));
        return new Report(Native.taskDecompress(archive.handle, output.context, target, null));
    }

    /** {@link #decompress(TensorReader, TensorWriter.Builder, Path)} of one file, to a stream. */
    public static Report decompress(TensorReader archive, TensorWriter.Builder output, OutputStream stream)
            throws IOException {
        Objects.requireNonNull(stream, "stream is null");
        return new Report(Native.taskDecompress(archive.handle, output.context, output.target(null), stream));
    }

    /** Writes the input's tensors and metadata in the output's format, and finishes that. */
    public static Report convert(TensorReader input, TensorWriter output) throws IOException {
        return convert(input, output, tensor -> true, tensor -> null);
    }

    /** {@link #convert(TensorReader, TensorWriter)} with a choice of tensors and codecs. */
    public static Report convert(TensorReader input, TensorWriter output, Predicate<TensorInfo> only,
            Function<TensorInfo, Codec> codecs) throws IOException {
        return new Report(Native.taskConvert(input.handle, output.handle, choose(input, only, codecs)));
    }

    /** Decodes all of the input and checks every checksum that its format has. Damage is an exception. */
    public static Report verify(TensorReader input) throws IOException {
        return new Report(Native.taskVerify(input.handle));
    }

    private static Wire.Out choose(TensorReader input, Predicate<TensorInfo> only, Function<TensorInfo, Codec> codecs) {
        return new Wire.Out().list(input.tensors(), (out, tensor) -> out.text(tensor.member()).text(tensor.name())
                .flag(only.test(tensor)).optional(codecs.apply(tensor), (same, codec) -> same.handle(codec.handle)));
    }

    /** What a task did. */
    public static final class Report extends ValueObject {
        private final long inputLength;
        private final long outputLength;
        private final List<TensorInfo> tensors;
        private final Loss loss;
        private final List<String> warnings;
        private final List<Damage> damage;

        private Report(byte[] record) {
            Wire wire = new Wire(record);
            inputLength = wire.number();
            outputLength = wire.number();
            tensors = wire.list(TensorInfo::new);
            loss = new Loss(wire);
            warnings = wire.list(Wire::text);
            damage = wire.list(Damage::new);
        }

        /** The bytes in the input. */
        public long inputLength() {
            return inputLength;
        }

        /** The bytes in the output. */
        public long outputLength() {
            return outputLength;
        }

        /** The tensors as stored: in the output of {@code compress} and {@code convert}, and otherwise in the input. */
        public List<TensorInfo> tensors() {
            return tensors;
        }

        /** What lossy codecs lost, over the tensors that they stored. */
        public Loss loss() {
            return loss;
        }

        /** What the output lacks of the input, or what else you should know. */
        public List<String> warnings() {
            return warnings;
        }

        /** What the option {@code salvage} could not recover. */
        public List<Damage> damage() {
            return damage;
        }

        @Override
        public String toString() {
            return tensors.size() + " tensors, " + inputLength + " to " + outputLength + " bytes";
        }

        @Override
        List<Object> fields() {
            return List.of(inputLength, outputLength, tensors, loss, warnings, damage);
        }
    }
}
