package io.ndpress;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Whole-file tasks on a reader and a writer that you have opened, with a function that picks each tensor's codec.
 * Progress goes to the reader's listener. {@link Task} has the command's rules and safeguards, and is the one to start
 * with.
 *
 * <p>{@code codecs} gives the codec for a tensor, or null to keep it exactly. A tensor whose type its codec does not
 * take is kept exactly too. It and {@code only} are asked at the start, about the tensors that the reader lists.
 * The codec that was set on the writer plays no part, and the writer ends also if the task fails.
 */
public final class TensorFiles {
    private TensorFiles() {}

    /** Stores the input in an empty archive, and finishes that. {@code decompress} gives it back. */
    public static Report compress(TensorReader input, TensorWriter archive) throws IOException {
        return compress(input, archive, tensor -> null);
    }

    /** {@link #compress(TensorReader, TensorWriter)} with a choice of codecs, which may be lossy. */
    public static Report compress(TensorReader input, TensorWriter archive, Function<TensorInfo, Codec> codecs)
            throws IOException {
        return new Report(Native.filesCompress(input.handle, archive.handle, choose(input, tensor -> true, codecs)));
    }

    /**
     * Restores the file or folder that an archive was made from, under the options of {@code output}. An archive that
     * had no source file is converted instead: to the format of the options or the extension, or else to safetensors.
     */
    public static Report decompress(TensorReader archive, TensorWriter.Builder output, Path path) throws IOException {
        Wire.Out target = output.target(Objects.requireNonNull(path));
        return new Report(Native.filesDecompress(archive.handle, output.context, target, null));
    }

    /** {@link #decompress(TensorReader, TensorWriter.Builder, Path)} of one file, to a stream. */
    public static Report decompress(TensorReader archive, TensorWriter.Builder output, OutputStream stream)
            throws IOException {
        Objects.requireNonNull(stream, "stream is null");
        return new Report(Native.filesDecompress(archive.handle, output.context, output.target(null), stream));
    }

    /** Writes the input's tensors and metadata in the output's format, and finishes that. */
    public static Report convert(TensorReader input, TensorWriter output) throws IOException {
        return convert(input, output, tensor -> true, tensor -> null);
    }

    /** {@link #convert(TensorReader, TensorWriter)} with a choice of tensors and codecs. */
    public static Report convert(TensorReader input, TensorWriter output, Predicate<TensorInfo> only,
            Function<TensorInfo, Codec> codecs) throws IOException {
        return new Report(Native.filesConvert(input.handle, output.handle, choose(input, only, codecs)));
    }

    /** Decodes all of the input and checks every checksum that its format has. Damage is an exception. */
    public static Report verify(TensorReader input) throws IOException {
        return new Report(Native.filesVerify(input.handle));
    }

    private static Wire.Out choose(TensorReader input, Predicate<TensorInfo> only, Function<TensorInfo, Codec> codecs) {
        return new Wire.Out().list(input.tensors(), (out, tensor) -> out.text(tensor.member()).text(tensor.name())
                .flag(only.test(tensor)).optional(codecs.apply(tensor), (same, codec) -> same.handle(codec.handle)));
    }

    /** What a task did. */
    public static final class Report extends ValueObject {
        private final long inputLength;
        private final long outputLength;
        private final String inputFormat;
        private final boolean removedInput;
        private final List<TensorReport> tensors;
        private final Loss loss;
        private final List<String> warnings;
        private final List<Damage> damage;
        private final List<BaseUse> bases;
        private final long sharedLength;

        Report(byte[] record) {
            Wire wire = new Wire(record);
            inputLength = wire.number();
            outputLength = wire.number();
            inputFormat = wire.text();
            removedInput = wire.flag();
            tensors = wire.list(TensorReport::new);
            loss = new Loss(wire);
            warnings = wire.list(Wire::text);
            damage = wire.list(Damage::new);
            bases = wire.list(BaseUse::new);
            sharedLength = wire.number();
        }

        /** The bytes in the input. */
        public long inputLength() {
            return inputLength;
        }

        /** The bytes in the output. */
        public long outputLength() {
            return outputLength;
        }

        /** The input's format, as {@link TensorReader#format} names it. */
        public String inputFormat() {
            return inputFormat;
        }

        /** Whether the option {@code remove_input} removed it. */
        public boolean removedInput() {
            return removedInput;
        }

        /** The tensors as stored: in the output of {@code compress} and {@code convert}, and otherwise in the input. */
        public List<TensorInfo> tensors() {
            return tensors.stream().map(TensorReport::info).collect(Collectors.toUnmodifiableList());
        }

        /** The same tensors, each with what the task lost of it. */
        public List<TensorReport> tensorReports() {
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

        /** What the archive that was written, restored or verified takes from each base. */
        public List<BaseUse> bases() {
            return bases;
        }

        /** The bytes of its tensors that it takes from its own earlier ones, as they are or with differences. */
        public long sharedLength() {
            return sharedLength;
        }

        @Override
        public String toString() {
            return tensors.size() + " tensors, " + inputLength + " to " + outputLength + " bytes";
        }

        @Override
        List<Object> fields() {
            return List.of(inputLength, outputLength, inputFormat, removedInput, tensors, loss, warnings, damage, bases,
                    sharedLength);
        }
    }
}
