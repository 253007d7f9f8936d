package io.ndpress.spark;

import io.ndpress.MemberInfo;
import io.ndpress.Ndpress;
import io.ndpress.NdpressException;
import io.ndpress.Task;
import io.ndpress.TensorFiles;
import io.ndpress.TensorReader;
import io.ndpress.TensorReport;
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
    private final String codec;
    private final String planLine;

    FileTask(FileStatus source, Path target, Path attempts, String codec) {
        this.source = source.getPath();
        this.target = target;
        this.attempts = attempts;
        this.codec = codec;
        planLine = List.of(this.source.toUri(), source.getLen(), source.getModificationTime(), codec).toString();
    }

    Path target() {
        return target;
    }

    /** Differs between two runs if the archive would. */
    String planLine() {
        return planLine;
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
            if (report.tensorReports().stream().anyMatch(TensorReport::isRounded)) {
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

    /** An archive gets the new codec, and anything else is compressed. */
    private TensorFiles.Report store(java.nio.file.Path file, OutputStream out) throws IOException {
        Task task = Ndpress.shared().task().set("codec", codec);
        List<MemberInfo> members;
        try (TensorReader archive = Ndpress.shared().reader().open(file)) {
            members = archive.format().equals("ndp") ? archive.members() : null;
        }
        if (members == null) {
            return task.compress(Task.Input.of(file), Task.Output.of(out));
        }
        if (members.stream().allMatch(member -> member.format().isEmpty() && member.link().isEmpty())) {
            return task.set("format", "ndp").convert(Task.Input.of(file), Task.Output.of(out));
        }
        // Converting would keep only the tensors of the file or folder that this archive was made from.
        java.nio.file.Path original = file.resolveSibling("original");
        Ndpress.shared().task().decompress(file, original);
        if (Files.isRegularFile(original) && members.get(0).format().equals(Optional.of("bytes"))) {
            return storeAsBytes(original, out);
        }
        return task.compress(Task.Input.of(original), Task.Output.of(out));
    }

    private static TensorFiles.Report storeAsBytes(java.nio.file.Path file, OutputStream out) throws IOException {
        return Ndpress.shared().task().set("from", "bytes").compress(Task.Input.of(file), Task.Output.of(out));
    }
}
