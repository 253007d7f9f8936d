package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/**
 * Gives each test a context with two threads, and fails it on a warning of {@code -Xcheck:jni}. Small arrays are left
 * to the garbage collector. The time limit only turns a hang into a failure.
 */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class Fixture {
    final Ndpress nd = Ndpress.create().set("threads", "2");

    @AfterEach
    void closeContextAndCheckJni() throws IOException {
        nd.close();
        List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();
        assertTrue(options.containsAll(List.of("-Xcheck:jni", "-XX:+LogVMOutput")), "the JVM does not check JNI calls");
        String log = Files.readString(property("test.vm.log"), StandardCharsets.ISO_8859_1);
        assertFalse(log.toLowerCase(Locale.ROOT).contains("warning"), log);
    }

    static Path property(String key) {
        return Path.of(Objects.requireNonNull(System.getProperty(key), key + " is not set; run the tests with Maven"));
    }

    static Path corpus(String file) {
        String folder = System.getenv().getOrDefault("NDPRESS_CORPUS", "");
        if (folder.isEmpty()) {
            System.err.println("skipped: NDPRESS_CORPUS is not set, so " + file + " is not read");
            Assumptions.abort();
        }
        return Path.of(folder, file);
    }

    static List<String> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).sorted().collect(Collectors.toList());
        }
    }

    static void collectUntil(BooleanSupplier done) throws InterruptedException {
        while (!done.getAsBoolean()) {
            System.gc();
            Thread.sleep(10);
        }
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException interrupted) {
            throw new AssertionError(interrupted);
        }
    }

    static long[] longs(long... values) {
        return values;
    }

    static float[] weights(int count) {
        Random random = new Random(count);
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = (float) (random.nextGaussian() * 0.02);
        }
        return values;
    }

    static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer direct(float... values) {
        ByteBuffer buffer = direct(values.length * Float.BYTES);
        buffer.asFloatBuffer().put(values);
        return buffer;
    }

    static <T extends Throwable> T assertFails(Class<T> type, String part, Executable call) {
        T thrown = assertThrows(type, call);
        assertTrue(thrown.getMessage().contains(part), thrown.getMessage());
        return thrown;
    }
}
