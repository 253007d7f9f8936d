package io.ndpress.bench;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorInfo;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.Statistics;

/**
 * Measures a model's largest tensor, and prints two comparisons. The plug-in meets ND4J's GZIP by the mean time of a
 * call. It and direct buffers meet the command by the fastest call, since that is what the command reports.
 */
public final class Main {
    private static final int FAST_CALLS = 42;
    private static final int GZIP_CALLS = 2;
    /** The calls that one run of the command times. */
    private static final int COMMAND_CALLS = 7;
    private static final int TURNS = FAST_CALLS / COMMAND_CALLS;

    private final String command;
    private final Path tensor;
    private final long bytes;

    private Main(String command, Path tensor, long bytes) {
        this.command = command;
        this.tensor = tensor;
        this.bytes = bytes;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException, RunnerException {
        if (arguments.length != 2 || !Files.isExecutable(Path.of(arguments[0]))) {
            throw new IllegalArgumentException("give the path of the ndpress command, once it is built, and a model's");
        }
        Path tensor = Files.createTempFile("ndpress-bench", ".safetensors");
        try {
            TensorInfo info = copyLargestTensor(Path.of(arguments[1]), tensor);
            System.out.printf("%s: %s, %.1f MB; one thread, %s%n",
                    info.name(), info.dtype(), info.byteLength() / 1e6, Ndpress.shared().get("cpu"));
            Main main = new Main(arguments[0], tensor, info.byteLength());
            for (String direction : List.of("compress", "decompress")) {
                main.compareWithGzip(direction);
                main.compareWithNative(direction);
            }
        } finally {
            Files.deleteIfExists(tensor);
        }
    }

    private static TensorInfo copyLargestTensor(Path model, Path copy) throws IOException {
        try (TensorReader reader = Ndpress.shared().reader().open(model)) {
            TensorInfo largest = Collections.max(reader.tensors(), Comparator.comparingLong(TensorInfo::byteLength));
            try (NdArray array = reader.read(largest.fullName());
                    TensorWriter writer = Ndpress.shared().writer().open(copy)) {
                writer.write("array", array);
                writer.finish();
            }
            return largest;
        }
    }

    private void compareWithGzip(String direction) throws RunnerException {
        String benchmark = "CompressorBenchmark." + direction;
        double exact = speed(seconds(calls(benchmark, FAST_CALLS).param("codec", "EXACT")).getMean());
        double gzip = speed(seconds(calls(benchmark, GZIP_CALLS).param("codec", "GZIP")).getMean());
        System.out.printf("%-10s  EXACT by the plug-in %6.0f MB/s, ND4J's GZIP %6.1f MB/s: %.0f times%n",
                direction, exact, gzip, exact / gzip);
    }

    private void compareWithNative(String direction) throws IOException, InterruptedException, RunnerException {
        double direct = 0;
        double plugIn = 0;
        double withoutJvm = 0;
        // They take turns, so that noise hits both alike.
        for (int turn = 0; turn < TURNS; turn++) {
            direct = Math.max(direct, speed(seconds(calls("BufferBenchmark." + direction, COMMAND_CALLS)).getMin()));
            ChainedOptionsBuilder exact = calls("CompressorBenchmark." + direction, COMMAND_CALLS).param("codec", "EXACT");
            plugIn = Math.max(plugIn, speed(seconds(exact).getMin()));
            withoutJvm = Math.max(withoutJvm, commandSpeed(direction));
        }
        System.out.printf("%-10s  direct buffers       %6.0f MB/s, native      %6.0f MB/s: %.0f%%%n",
                direction, direct, withoutJvm, 100 * direct / withoutJvm);
        System.out.printf("%-10s  EXACT by the plug-in %6.0f MB/s, native      %6.0f MB/s: %.0f%%%n",
                direction, plugIn, withoutJvm, 100 * plugIn / withoutJvm);
    }

    /** A call takes milliseconds or more, so each is timed alone. */
    private ChainedOptionsBuilder calls(String benchmark, int count) {
        return new OptionsBuilder().include(benchmark).param("tensor", tensor.toString())
                .mode(Mode.SingleShotTime).timeUnit(TimeUnit.SECONDS).forks(1).threads(1)
                .warmupIterations(Math.max(1, count / 4)).measurementIterations(count)
                .shouldFailOnError(true).verbosity(VerboseMode.SILENT);
    }

    private static Statistics seconds(ChainedOptionsBuilder options) throws RunnerException {
        return new Runner(options.build()).runSingle().getPrimaryResult().getStatistics();
    }

    /** In MB/s. */
    private double speed(double seconds) {
        return bytes / seconds / 1e6;
    }

    private double commandSpeed(String direction) throws IOException, InterruptedException {
        List<String> line = List.of(command, "bench", tensor.toString(), "--json", "--codec=EXACT", "--threads=1");
        Process bench = new ProcessBuilder(line).redirectError(Redirect.INHERIT).start();
        byte[] json = bench.getInputStream().readAllBytes();
        if (bench.waitFor() == 0) {
            for (JsonNode result : new ObjectMapper().readTree(json).get("results")) {
                if (result.get("codec").asText().equals("EXACT")) {
                    return result.get(direction + "_gb_s").asDouble() * 1000;
                }
            }
        }
        throw new IOException(command + " bench did not measure EXACT");
    }
}
