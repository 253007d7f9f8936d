package io.ndpress.spark;

import io.ndpress.Codec;
import io.ndpress.Ndpress;
import io.ndpress.NdpressException;
import io.ndpress.TensorFiles;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;

/** What an executor does with one file of {@link Recompress}. */
final class FileTask implements Serializable {
    private static final long serialVersionUID = 1;

    private final Path source;
    private final Path target;
    private final Path attempts;
    private final String[] codecAndOptions;
    private final String planLine;

    FileTask(FileStatus source, Path target, Path attempts, List<String> codecAndOptions) {
        this.source = source.getPath();
        this.target = target;
        this.attempts = attempts;
        this.codecAndOptions = codecAndOptions.toArray(new String[0]);
        planLine = List.of(this.source.toUri(), source.getLen(), source.getModificationTime(), codecAndOptions).toString();
    }

    Path target() {
        return target;
    }

    /** Differs between two runs if the archive would. */
    String planLine() {
        return planLine;
    }

    /** From a name, and then any number of {@code KEY=VALUE}. */
    static Codec codec(List<String> words) {
        Codec codec = Ndpress.shared().codec(words.get(0));
        for (String option : words.subList(1, words.size())) {
            String[] keyAndValue = option.split("=", 2);
            if (keyAndValue.length != 2) {
                throw new IllegalArgumentException("an option is KEY=VALUE, but \"" + option + "\" has no value");
            }
            codec = codec.with(keyAndValue[0], keyAndValue[1]);
        }
        return codec;
    }

    /** Returns a line that says what was done. */
    String run(Configuration hadoop) throws IOException {
        FileSystem outputs = HadoopFiles.withoutChecksums(target, hadoop);
        if (outputs.exists(target) && outputs.getFileStatus(target).isFile()) {
            return source + ": done by an earlier attempt";
        }
        // Spark may run a task twice, even at once, so each attempt writes under a name of its own.
        Path attempt = new Path(attempts, UUID.randomUUID().toString());
        java.nio.file.Path scratch = Files.createTempDirectory("ndpress-");
        try {
            java.nio.file.Path copy = scratch.resolve("input");
            try (InputStream in = HadoopFiles.forReading(source, hadoop).open(source)) {
                Files.copy(in, copy);
            }
            List<String> notes = new ArrayList<>();
            TensorFiles.Report report;
            try (OutputStream out = outputs.create(attempt)) {
                report = store(copy, out);
            } catch (NdpressException | IllegalArgumentException refusal) {
                notes.add("kept as bytes: " + refusal.getMessage().replace(copy + ": ", ""));
                try (OutputStream out = outputs.create(attempt)) {
                    report = storeAsBytes(copy, out);
                }
            }
            publish(outputs, attempt);
            notes.add(0, source + ": " + Files.size(copy) + " to " + report.outputLength() + " bytes");
            if (report.tensors().stream().anyMatch(tensor -> !tensor.isLossless())) {
                notes.add("lossy: " + report.loss());
            }
            notes.addAll(report.warnings());
            return String.join("; ", notes);
        } catch (NdpressException failure) {
            throw new IOException(source + ": " + failure.getMessage(), failure);
        } finally {
            FileUtil.fullyDelete(scratch.toFile());
            outputs.delete(attempt, false);
        }
    }

    private void publish(FileSystem outputs, Path attempt) throws IOException {
        outputs.mkdirs(target.getParent());
        // Renaming onto a folder would move the file into it.
        if (!outputs.exists(target)) {
            outputs.rename(attempt, target);
        }
        if (!outputs.exists(target) || !outputs.getFileStatus(target).isFile()) {
            throw new IOException(attempt + " could not be renamed to " + target);
        }
    }

    private TensorFiles.Report store(java.nio.file.Path file, OutputStream out) throws IOException {
        Codec codec = codec(List.of(codecAndOptions));
        java.nio.file.Path original = file.resolveSibling(file.getFileName() + "-original");
        try (TensorReader input = Ndpress.shared().reader().open(file)) {
            boolean isArchive = input.format().equals("ndp");
            if (!isArchive || input.members().stream().allMatch(member -> member.format().isEmpty())) {
                try (TensorWriter archive = Ndpress.shared().writer().open(out)) {
                    return isArchive ? TensorFiles.convert(input, archive, tensor -> true, tensor -> codec)
                            : TensorFiles.compress(input, archive, tensor -> codec);
                }
            }
            // Converting would keep only the tensors of the file or folder that this archive was made from.
            TensorFiles.decompress(input, Ndpress.shared().writer().set("sync", "false"), original);
            if (input.members().stream().allMatch(member -> member.format().equals(Optional.of("bytes")))
                    && Files.isRegularFile(original)) {
                return storeAsBytes(original, out);
            }
        }
        return store(original, out);
    }

    private static TensorFiles.Report storeAsBytes(java.nio.file.Path file, OutputStream out) throws IOException {
        try (TensorReader input = Ndpress.shared().reader().set("format", "bytes").open(file);
                TensorWriter archive = Ndpress.shared().writer().open(out)) {
            return TensorFiles.compress(input, archive);
        }
    }
}
