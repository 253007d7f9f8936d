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
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;

/** What an executor does with one file of {@link Recompress}. */
final class FileTask implements Serializable {
    private static final long serialVersionUID = 1;

    private final Path source;
    private final Path target;
    private final String[] codecAndOptions;
    private final ArrayList<String> notes = new ArrayList<>();

    FileTask(Path source, Path target, List<String> codecAndOptions) {
        this.source = source;
        this.target = target;
        this.codecAndOptions = codecAndOptions.toArray(new String[0]);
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
        FileSystem outputs = target.getFileSystem(hadoop);
        // Spark may run a task twice, even at once, so each attempt writes under a name of its own.
        Path attempt = new Path(target.getParent(), "." + UUID.randomUUID());
        java.nio.file.Path scratch = Files.createTempDirectory("ndpress-");
        try {
            java.nio.file.Path copy = scratch.resolve("input");
            try (InputStream in = source.getFileSystem(hadoop).open(source)) {
                Files.copy(in, copy);
            }
            TensorFiles.Report report;
            try (OutputStream out = outputs.create(attempt);
                    TensorWriter archive = Ndpress.shared().writer().open(out)) {
                report = store(copy, archive);
            }
            if (!outputs.rename(attempt, target) && !outputs.exists(target)) {
                throw new IOException(attempt + " could not be renamed to " + target);
            }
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

    private TensorFiles.Report store(java.nio.file.Path file, TensorWriter archive) throws IOException {
        Codec codec = codec(List.of(codecAndOptions));
        try (TensorReader input = open(file)) {
            if (!input.format().equals("ndp")) {
                return TensorFiles.compress(input, archive, tensor -> codec);
            }
            if (input.members().stream().allMatch(member -> member.format().isEmpty())) {
                return TensorFiles.convert(input, archive, tensor -> true, tensor -> codec);
            }
            // Converting would keep only the tensors of the file or folder that this archive was made from.
            java.nio.file.Path original = file.resolveSibling(file.getFileName() + "-original");
            TensorFiles.decompress(input, Ndpress.shared().writer().set("sync", "false"), original);
            return store(original, archive);
        }
    }

    private TensorReader open(java.nio.file.Path file) throws IOException {
        try {
            return Ndpress.shared().reader().open(file);
        } catch (NdpressException.Unsupported | NdpressException.Corrupt failure) {
            notes.add("kept as bytes: " + failure.getMessage().replace(file + ": ", ""));
            return Ndpress.shared().reader().set("format", "bytes").open(file);
        }
    }
}
