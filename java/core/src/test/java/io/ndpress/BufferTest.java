package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BufferTest extends Fixture {
    @Test
    void wrappingSharesAndArrayCopies() {
        ByteBuffer buffer = direct(0f, 1f, 2f, 3f, 4f).position(4);
        NdArray wrapped = nd.wrap(buffer, DType.FLOAT32, Order.F, 2, 2);
        NdArray copied = nd.array(buffer, DType.FLOAT32, Order.F, 2, 2);
        buffer.putFloat(4, -1);
        wrapped.setDouble(longs(1, 0), -2);
        assertArrayEquals(new float[] {-1, 3, -2, 4}, wrapped.toFloatArray());
        assertArrayEquals(new float[] {1, 3, 2, 4}, copied.toFloatArray());
        assertEquals(direct(-1f, -2f, 3f, 4f), buffer);
        assertFails(IllegalArgumentException.class, "direct",
                () -> nd.wrap(ByteBuffer.allocate(1), DType.INT8, Order.C));
    }

    @Test
    void aFileThatIsMappedReadOnlyIsNeverWritten(@TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("bytes"), new byte[] {1, 2, 3});
        try (FileChannel file = FileChannel.open(path)) {
            NdArray array = nd.wrap(file.map(FileChannel.MapMode.READ_ONLY, 0, 3), DType.INT8, Order.C, 3);
            assertFalse(array.isWritable());
            assertTrue(array.asByteBuffer().isReadOnly());
            assertFails(IllegalStateException.class, "read-only", () -> array.assign(0));
            assertArrayEquals(new byte[] {1, 2, 3}, nd.compress(array, "EXACT").toByteArray());
        }
    }

    @Test
    void everyReadOnlyDestinationIsRefused() {
        NdArray array = nd.array(new byte[] {1});
        NdArray small = nd.compress(array, "NOOP");
        byte[] heap = new byte[1];
        for (Memory dst : List.of(Memory.of(heap).readOnly(), Memory.of(ByteBuffer.wrap(heap).asReadOnlyBuffer()),
                Memory.of(direct(1)).readOnly())) {
            assertFails(IllegalArgumentException.class, "read-only", () -> array.copyTo(dst, Order.C));
            assertFails(IllegalArgumentException.class, "read-only", () -> small.copyPayloadTo(dst));
        }
        assertEquals(0, heap[0]);
    }

    @Test
    void anArrayIsNotCopiedOverItself() {
        NdArray array = nd.array(new float[] {1, 2, 3, 4}, 2, 2);
        assertFails(IllegalArgumentException.class, "overlap", () -> array.copyTo(array.asByteBuffer(), Order.F));
        assertArrayEquals(new float[] {1, 2, 3, 4}, array.toFloatArray());

        Memory memory = Memory.of(direct(16));
        Descriptor descriptor = new Descriptor(nd.codec("INT8"), DType.FLOAT32, 2, 2);
        NdArray small = nd.fromPayload(descriptor, memory.slice(6, 2), Order.C, 2);
        assertFails(IllegalArgumentException.class, "overlap", () -> small.copyTo(memory.slice(0, 8), Order.C));
        assertFails(IllegalArgumentException.class, "overlap", () -> small.copyPayloadTo(memory.slice(7, 2)));
        assertEquals(8, small.copyTo(memory.slice(8, 8), Order.C));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void copyingFillsFromThePosition(boolean isDirect) {
        ByteBuffer dst = (isDirect ? direct(20) : ByteBuffer.allocate(20)).order(ByteOrder.LITTLE_ENDIAN).position(3);
        assertEquals(16, nd.array(new float[] {1, 2, 3, 4}, 2, 2).copyTo(dst, Order.F));
        assertEquals(direct(1f, 3f, 2f, 4f), dst.flip().position(3));
    }

    @Test
    void anArraysBufferOutlivesIt() throws InterruptedException {
        NdArray array = nd.array(weights(2 << 20), 2, 1 << 20);
        NdArray row = array.tensorAlong(1, 1);
        FloatBuffer floats = row.asByteBuffer().asFloatBuffer();
        floats.put(0, 5);
        assertEquals(5, array.getDouble(1, 0));
        try (NdArray column = array.tensorAlong(0, 0)) {
            assertFails(IllegalStateException.class, "dense", column::asByteBuffer);
        }
        float last = (float) row.getDouble((1 << 20) - 1);
        array.close();
        row.close();
        awaitCleaner();
        assertEquals(last, floats.get((1 << 20) - 1));
    }

    @Test
    void memoryStaysInPlaceUntilItsBufferIsCollected() throws InterruptedException {
        NdArray array = nd.array(new float[] {1, 2});
        Codec exact = nd.codec("EXACT");
        AtomicReference<ByteBuffer> buffer = new AtomicReference<>(array.asByteBuffer().slice());
        awaitCleaner();
        assertFails(IllegalStateException.class, "address", () -> exact.compressInPlace(array));
        buffer.set(null);
        collectUntil(() -> {
            try {
                exact.compressInPlace(array);
                return true;
            } catch (IllegalStateException stillPinned) {
                return false;
            }
        });
        assertEquals(direct(1f, 2f), array.asByteBuffer());
    }

    @Test
    void anArrayKeepsTheOwnerOfItsMemoryUntilItIsClosed() throws InterruptedException {
        ByteBuffer buffer = direct(1f, 2f);
        WeakReference<ByteBuffer> owner = new WeakReference<>(buffer);
        NdArray array = nd.wrap(Memory.unsafe(Native.address(buffer), 8, buffer), DType.FLOAT32, Order.C, 2);
        buffer = null;
        awaitCleaner();
        assertNotNull(owner.get());
        assertEquals(2, array.getDouble(1));
        array.close();
        collectUntil(() -> owner.get() == null);
    }

    private static void awaitCleaner() throws InterruptedException {
        CountDownLatch cleaned = new CountDownLatch(1);
        Handle.CLEANER.register(new Object(), cleaned::countDown);
        collectUntil(() -> cleaned.getCount() == 0);
    }
}
