package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Bases, chains and many tensors in one call. */
class BasesTest extends Fixture {
    private static final int COUNT = 4096;
    private static final long BYTES = COUNT * Float.BYTES;

    @TempDir
    Path folder;

    /** The same noise at each step, but for its first element. */
    private static float[] step(float step) {
        float[] values = weights(COUNT);
        values[0] = step;
        return values;
    }

    private Path save(TensorWriter.Builder builder, String name, float step) throws IOException {
        try (TensorWriter writer = builder.open(folder.resolve(name))) {
            writer.write("w", nd.array(step(step)));
            writer.finish();
        }
        return folder.resolve(name);
    }

    @Test
    void aChainIsWrittenReadAndRebased() throws IOException {
        Path first = save(nd.writer(), "1.npz", 1);
        Path second = folder.resolve("2.ndp");
        TensorFiles.Report report = nd.task().set("base", first.toString()).compress(save(nd.writer(), "2.npz", 2), second);
        assertEquals("[1.npz: 0 bytes the same, 16384 as differences]", report.bases().toString());
        assertEquals(Optional.of("1.npz"), report.tensors().get(0).dependency().orElseThrow().base());
        assertTrue(report.outputLength() < BYTES / 8);

        try (TensorReader base = nd.reader().open(first); TensorReader link = nd.reader().addBase(base).open(second)) {
            assertEquals(report.bases(), link.bases());
            Path third = save(nd.writer().addBase(link), "3.ndp", 3);
            assertFails(NdpressException.NotFound.class, "2.ndp", () -> nd.task().verify(third));
            try (TensorReader reader = nd.reader().set("base", first.toString()).set("base", second.toString()).open(third)) {
                assertArrayEquals(step(3), reader.read("w").toFloatArray());
            }
            Path alone = folder.resolve("alone.ndp");
            assertEquals(List.of(), nd.task().addBase(link).rebase(third, alone).bases());
            Path shorter = folder.resolve("shorter.ndp");
            assertEquals("1.npz", nd.task().addBase(link).addOnto(base).rebase(third, shorter).bases().get(0).name());
            assertEquals(1, nd.task().addBase(base).diff(alone, shorter).unchanged());
        }
    }

    @Test
    void aBaseMayBeClosedOnceItsUserIsOpen() throws IOException {
        TensorReader base = nd.reader().open(save(nd.writer(), "1.npz", 1));
        Path second = save(nd.writer().addBase(base), "2.ndp", 2);
        TensorReader.Builder builder = nd.reader().addBase(base);
        try (TensorReader reader = builder.open(second)) {
            base.close();
            assertArrayEquals(step(2), reader.read("w").toFloatArray());
        }
        assertFails(IllegalStateException.class, "the base is closed", () -> builder.open(second));
    }

    @Test
    void manyTensorsAreDeduplicatedAndComeFromARemoteFile() throws IOException {
        Map<String, NdArray> tensors = new LinkedHashMap<>();
        tensors.put("embedding", nd.array(step(1)));
        tensors.put("bias", nd.array(new float[] {1, 2}));
        tensors.put("head", nd.array(step(1)));
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        try (TensorWriter writer = nd.writer().set("deduplicate", "true").open(stream)) {
            writer.writeMany(tensors);
            writer.finish();
        }
        byte[] file = stream.toByteArray();
        RangeSource source = (offset, length) ->
                CompletableFuture.completedFuture(Arrays.copyOfRange(file, (int) offset, (int) offset + length));
        assertEquals(BYTES, nd.task().verify(Task.Input.of(source, file.length)).sharedLength());
        try (TensorReader reader = nd.reader().open(source, file.length)) {
            assertEquals("embedding in the same archive", reader.tensor("head").dependency().orElseThrow().toString());
            List<NdArray> arrays = reader.readMany(List.of("head", "bias"));
            assertArrayEquals(step(1), arrays.get(0).toFloatArray());
            assertArrayEquals(new float[] {1, 2}, arrays.get(1).toFloatArray());
        }
    }

    @Test
    void manyTensorsFillDestinationsThatAreLongEnoughAndApart() throws IOException {
        // More than the local references that a native method may hold.
        final int tensors = 100;
        Path path = folder.resolve("many.ndp");
        ByteBuffer offHeap = direct(tensors * Float.BYTES);
        ByteBuffer onHeap = ByteBuffer.allocate(tensors * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        Map<String, Memory> destinations = new LinkedHashMap<>();
        try (TensorWriter writer = nd.writer().open(path)) {
            for (int i = 0; i < tensors; i++) {
                writer.write("t" + i, nd.array(new float[] {i + 1}));
                destinations.put("t" + i, Memory.of(i % 2 == 0 ? offHeap : onHeap).slice(i * Float.BYTES, Float.BYTES));
            }
            writer.finish();
        }
        try (TensorReader reader = nd.reader().open(path)) {
            Memory all = Memory.of(offHeap);
            for (Map.Entry<String, Memory> wrong : Map.of("overlap", all.slice(3, 4), "read-only", all.readOnly(),
                    "t1", all.slice(8, 3)).entrySet()) {
                assertFails(IllegalArgumentException.class, wrong.getKey(),
                        () -> reader.readManyInto(Map.of("t0", all, "t1", wrong.getValue()), Order.C));
            }
            assertEquals(0, offHeap.getFloat(0));
            reader.readManyInto(destinations, Order.C);
        }
        for (int i = 0; i < tensors; i++) {
            assertEquals(i + 1, (i % 2 == 0 ? offHeap : onHeap).getFloat(i * Float.BYTES));
        }
    }

    @Test
    void eachExcludeCountsAndANameHasItsPathOnlyWhereThatIsNeeded() throws IOException {
        for (String name : List.of("a.npz", "b.npz", "c.npz")) {
            save(nd.writer(), name, 1);
        }
        try (TensorReader all = nd.reader().open(folder);
             TensorReader one = nd.reader().set("exclude", "a.*").set("exclude", "b.*").open(folder)) {
            assertEquals("c.npz/w", all.uniqueName(all.tensors().get(2)));
            assertEquals("w", one.uniqueName(one.tensors().get(0)));
        }
    }
}
