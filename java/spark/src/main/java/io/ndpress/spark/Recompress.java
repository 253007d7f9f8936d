package io.ndpress.spark;

import io.ndpress.Ndpress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.SerializableConfiguration;

/**
 * An example job for {@code spark-submit}: compresses each file under a folder to an archive of its own, a task for
 * each. The folders may be on any of Hadoop's file systems that the executors reach.
 */
public final class Recompress {
    private static final String USAGE = "usage: Recompress INPUT OUTPUT [CODEC [KEY=VALUE]...]";
    private static final String EXTENSION = ".ndp";

    private Recompress() {}

    /**
     * Takes {@code INPUT OUTPUT [CODEC [KEY=VALUE]...]}, and prints a line for each file. {@code OUTPUT} must be new, or
     * left from a run that failed. It gets a file {@code _SUCCESS} at the end. The default codec is EXACT.
     */
    public static void main(String[] arguments) throws IOException {
        if (arguments.length < 2) {
            throw new IllegalArgumentException(USAGE);
        }
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("ndpress recompress"))) {
            run(spark, List.of(arguments)).forEach(System.out::println);
        }
    }

    static List<String> run(JavaSparkContext spark, List<String> arguments) throws IOException {
        Configuration hadoop = spark.hadoopConfiguration();
        String codec = arguments.size() > 2 ? String.join(",", arguments.subList(2, arguments.size())) : "EXACT";
        // A wrong name or a missing option fails here. In a task it would only make each file be kept as bytes.
        Ndpress.shared().task().set("codec", codec);
        Path input = qualified(arguments.get(0), hadoop);
        Path output = qualified(arguments.get(1), hadoop);
        FileSystem inputs = input.getFileSystem(hadoop);
        if (!inputs.getFileStatus(input).isDirectory()) {
            throw new IllegalArgumentException(input + " is not a folder");
        }
        OutputFolder folder = new OutputFolder(output, hadoop);
        Map<Path, FileStatus> sources = new TreeMap<>();
        // The output may lie inside the input, and gets a marker of its own.
        Path marker = new Path(input, OutputFolder.SUCCESS);
        findSources(inputs, input, output, sources,
                entry -> entry.getPath().equals(output) || entry.getPath().equals(marker) && entry.getLen() == 0);

        List<FileTask> tasks = new ArrayList<>();
        sources.forEach((target, source) -> tasks.add(new FileTask(source, target, folder.attempts(), codec)));
        folder.begin(tasks);
        Broadcast<SerializableConfiguration> shared = spark.broadcast(new SerializableConfiguration(hadoop));
        List<String> lines = spark.parallelize(tasks, Math.max(1, tasks.size()))
                .map(task -> task.run(shared.value().value())).collect();
        folder.succeed();
        return lines;
    }

    /** An executor has another working folder than the driver. */
    private static Path qualified(String name, Configuration hadoop) throws IOException {
        Path path = new Path(name);
        return path.getFileSystem(hadoop).makeQualified(path);
    }

    /** Adds each file under {@code input} to {@code sources}, by the path of its archive. */
    private static void findSources(FileSystem files, Path input, Path output, Map<Path, FileStatus> sources,
            Predicate<FileStatus> isLeftOut) throws IOException {
        for (FileStatus entry : files.listStatus(input)) {
            String name = entry.getPath().getName();
            if (isLeftOut.test(entry)) {
                continue;
            }
            if (entry.isDirectory()) {
                findSources(files, entry.getPath(), HadoopFiles.child(output, name), sources, isLeftOut);
                continue;
            }
            Path target = HadoopFiles.child(output, name.endsWith(EXTENSION) ? name : name + EXTENSION);
            FileStatus other = sources.put(target, entry);
            if (other != null) {
                throw new IllegalArgumentException(
                        other.getPath() + " and " + entry.getPath() + " would both become " + target);
            }
        }
    }
}
