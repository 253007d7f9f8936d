package io.ndpress.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The folder that {@link Recompress} fills. Until the job has succeeded, it has a subfolder with the job's plan and the
 * tasks' unfinished files. The plan tells a later run which archives are still right.
 */
final class OutputFolder {
    static final String SUCCESS = "_SUCCESS";

    private final FileSystem files;
    private final Path folder;
    private final Path unfinished;
    private final Path plan;

    OutputFolder(Path folder, Configuration hadoop) throws IOException {
        files = HadoopFiles.withoutChecksums(folder, hadoop);
        this.folder = folder;
        unfinished = new Path(folder, "_ndpress_unfinished");
        plan = new Path(unfinished, "plan");
        boolean isEmpty = !files.exists(folder) || files.listStatus(folder).length == 0;
        if (!isEmpty && !files.exists(unfinished)) {
            throw new IllegalArgumentException(folder + " exists, and is not left from a failed run; name a new folder");
        }
    }

    /** Where tasks write before they rename. */
    Path attempts() {
        return unfinished;
    }

    /** Records the plan, and removes the archives that an earlier run made of other input or with another codec. */
    void begin(List<FileTask> tasks) throws IOException {
        if (files.exists(unfinished)) {
            Set<String> earlier = earlierPlan();
            for (FileTask task : tasks) {
                if (!earlier.contains(task.planLine()) && files.exists(task.target())) {
                    delete(task.target(), false);
                }
            }
        }
        try (OutputStream out = files.create(plan)) {
            out.write(tasks.stream().map(FileTask::planLine).collect(Collectors.joining("\n")).getBytes(UTF_8));
        }
    }

    void succeed() throws IOException {
        files.create(new Path(folder, SUCCESS)).close();
        delete(unfinished, true);
    }

    private Set<String> earlierPlan() throws IOException {
        if (!files.exists(plan)) {
            return Set.of();
        }
        try (InputStream in = files.open(plan)) {
            return new String(in.readAllBytes(), UTF_8).lines().collect(Collectors.toSet());
        }
    }

    private void delete(Path path, boolean recursively) throws IOException {
        if (!files.delete(path, recursively)) {
            throw new IOException(path + " could not be removed");
        }
    }
}
