package io.ndpress.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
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
     * Takes {@code INPUT OUTPUT [CODEC [KEY=VALUE]...]}, and prints a line for each file. {@code OUTPUT} must not exist
     * yet. The default codec is EXACT.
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
        List<String> codec = arguments.size() > 2 ? arguments.subList(2, arguments.size()) : List.of("EXACT");
        // A wrong name or option fails here, rather than in every task.
        FileTask.codec(codec);
        Path input = qualified(arguments.get(0), hadoop);
        Path output = qualified(arguments.get(1), hadoop);
        FileSystem inputs = input.getFileSystem(hadoop);
        if (!inputs.getFileStatus(input).isDirectory()) {
            throw new IllegalArgumentException(input + " is not a folder");
        }
        if (output.getFileSystem(hadoop).exists(output)) {
            throw new IllegalArgumentException(output + " exists; name a new folder");
        }
        Map<Path, Path> sources = new TreeMap<>();
        findSources(inputs, input, output, sources);

        List<FileTask> tasks = new ArrayList<>();
        sources.forEach((target, source) -> tasks.add(new FileTask(source, target, codec)));
        Broadcast<SerializableConfiguration> shared = spark.broadcast(new SerializableConfiguration(hadoop));
        return spark.parallelize(tasks, Math.max(1, tasks.size()))
                .map(task -> task.run(shared.value().value())).collect();
    }

    /** An executor has another working folder than the driver. */
    private static Path qualified(String name, Configuration hadoop) throws IOException {
        Path path = new Path(name);
        return path.getFileSystem(hadoop).makeQualified(path);
    }

    /** Adds each file under {@code input} to {@code sources}, by the path of its archive. */
    private static void findSources(FileSystem files, Path input, Path output, Map<Path, Path> sources)
            throws IOException {
        for (FileStatus entry : files.listStatus(input)) {
            String name = entry.getPath().getName();
            if (entry.isDirectory()) {
                findSources(files, entry.getPath(), new Path(output, name), sources);
                continue;
            }
            Path target = new Path(output, name.endsWith(EXTENSION) ? name : name + EXTENSION);
            Path other = sources.put(target, entry.getPath());
            if (other != null) {
                throw new IllegalArgumentException(other + " and " + entry.getPath() + " would both become " + target);
            }
        }
    }
}
