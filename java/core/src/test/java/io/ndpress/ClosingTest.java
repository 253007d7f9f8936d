package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class ClosingTest extends Fixture {
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void endThreads() {
        threads.shutdownNow();
    }

    @Test
    void closingTwiceIsHarmlessAndLaterUseIsAnException() throws Exception {
        NdArray array = nd.array(new float[] {1});
        Codec codec = nd.codec("EXACT");
        TensorReader reader = nd.reader().open(nd.toBytes(array));
        TensorWriter writer = nd.writer().open(new ByteArrayOutputStream());
        Graph graph = nd.graph();
        for (AutoCloseable each : List.of(nd, nd, array, array, reader, reader, writer, writer, graph, graph)) {
            each.close();
        }
        List<Executable> calls = List.of(() -> nd.get("cpu"), () -> nd.array(new int[1]), nd::graph,
                () -> nd.reader().open(new byte[0]), () -> codec.bound(DType.INT8), array::toFloatArray,
                array::asByteBuffer, () -> Ndpress.shared().zeros(DType.FLOAT32, 1).assign(array),
                () -> Variable.constant("c", array), reader::tensors, writer::finish, graph::toBytes);
        calls.forEach(call -> assertFails(IllegalStateException.class, "is closed", call));
        assertEquals("FLOAT32[1]", array.toString());
    }

    @Test
    void whatAContextMadeOutlivesIt() throws IOException {
        NdArray array = nd.array(new float[] {1, 2});
        NdArray view = array.slice(0, 1, 1, 1);
        NdArray small = nd.compress(array, "EXACT");
        TensorReader reader = nd.reader().open(nd.toBytes(array));
        nd.close();
        array.close();
        assertEquals(List.of(2.0, 2.0, 2.0),
                List.of(view.getDouble(0), small.getDouble(1), reader.read("array").getDouble(1)));
        Ndpress.shared().close();
        assertEquals("EXACT", Ndpress.shared().codec("exact").name());
    }

    @Test
    void aRunningCallCompletesThoughAllThatItUsesIsClosed() throws Exception {
        float[] values = weights(3 << 19);
        NdArray array = nd.array(values);
        CountDownLatch running = new CountDownLatch(1);
        CountDownLatch closed = new CountDownLatch(1);
        ProgressListener pause = (done, total) -> {
            running.countDown();
            await(closed);
            return true;
        };
        TensorReader reader = nd.reader().progress(pause).open(nd.toBytes(array));
        Future<NdArray> read = threads.submit(() -> reader.read("array"));
        running.await();
        assertFails(IllegalStateException.class, "another call", reader::next);
        reader.close();
        nd.close();
        closed.countDown();
        assertArrayEquals(values, read.get().toFloatArray());
    }

    @Test
    void aCallbackMayCloseWhatItWasCalledFor(@TempDir Path folder) throws IOException {
        NdArray array = nd.array(weights(3 << 19));
        List<Runnable> closers = new ArrayList<>(List.of(array::close, nd::close));
        TensorWriter writer = nd.writer().progress((done, total) -> {
            closers.forEach(Runnable::run);
            return true;
        }).open(folder.resolve("a.ndp"));
        closers.add(writer::close);
        writer.write("array", array);
        assertFails(IllegalStateException.class, "is closed", writer::finish);
        assertEquals(List.of(), list(folder));
    }

    @Test
    void aRaceWithClosingGivesTheRightResultOrAnException() throws Exception {
        float[] values = weights(300_000);
        for (int round = 0; round < 30; round++) {
            Ndpress context = Ndpress.create().set("threads", "3");
            NdArray array = context.array(values);
            CountDownLatch working = new CountDownLatch(2);
            Runnable work = () -> assertFails(IllegalStateException.class, "is closed", () -> {
                while (true) {
                    working.countDown();
                    try (NdArray small = context.compress(array, "EXACT")) {
                        assertTrue(Arrays.equals(values, small.toFloatArray()));
                    }
                }
            });
            List<Future<?>> workers = List.of(threads.submit(work), threads.submit(work));
            working.await();
            Future<?> closer = threads.submit(array::close);
            array.close();
            context.close();
            closer.get();
            for (Future<?> worker : workers) {
                worker.get();
            }
        }
    }

    @Test
    void theCollectorFreesWhatWasNotClosed() throws InterruptedException {
        NdArray array = nd.zeros(DType.INT8, 1);
        long id = array.handle.id;
        assertTrue(Native.isLive(id));
        Reference.reachabilityFence(array);
        array = null;
        collectUntil(() -> !Native.isLive(id));
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "it lists threads through /proc")
    void closingAContextEndsItsThreads() throws Exception {
        Codec exact = nd.set("threads", "77").codec("EXACT");
        exact.compress(nd.zeros(DType.FLOAT32, 4 << 20)).close();
        collectUntil(() -> hasThread("ndpress-75"));
        nd.close();
        collectUntil(() -> !hasThread("ndpress-75"));
        Reference.reachabilityFence(exact);
    }

    private static boolean hasThread(String name) {
        return Arrays.stream(new File("/proc/self/task").listFiles()).anyMatch(task -> {
            try {
                return Files.readString(task.toPath().resolve("comm")).strip().equals(name);
            } catch (IOException threadHasEnded) {
                return false;
            }
        });
    }
}
