package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Deltas and frames. */
class DeltaTest extends Fixture {
    private static final int COUNT = 5000;
    private final float[] before = weights(COUNT);
    private final float[] after = before.clone();

    DeltaTest() {
        for (int i = 0; i < COUNT; i += 50) {
            after[i] *= 1.001f;
        }
    }

    private static ByteBuffer onHeap(float[] values) {
        return ByteBuffer.allocate(values.length * Float.BYTES).put(direct(values)).flip().order(ByteOrder.LITTLE_ENDIAN);
    }

    @Test
    void anUpdateIsAppliedInPlaceAndOnlyOnce() {
        Codec exact = nd.codec("EXACT");
        ByteBuffer delta = direct((int) exact.bound(DType.FLOAT32, COUNT));
        assertTrue(exact.encodeDelta(direct(before), direct(after), delta, DType.FLOAT32, COUNT) < COUNT / 5);
        delta.flip();
        for (ByteBuffer weights : List.of(direct(before), onHeap(before))) {
            assertEquals(4 * COUNT, exact.decodeDelta(weights, delta.rewind(), weights, DType.FLOAT32, COUNT));
            assertEquals(direct(after), weights.rewind());
            assertFails(IllegalArgumentException.class, "already",
                    () -> exact.decodeDelta(weights, delta.rewind(), weights, DType.FLOAT32, COUNT));
            assertEquals(direct(after), weights);
        }
    }

    @Test
    void whatDoesNotSuitADeltaIsRefused() {
        Codec exact = nd.codec("EXACT");
        ByteBuffer delta = direct((int) exact.bound(DType.FLOAT32, COUNT));
        assertTrue(exact.takesBase());
        assertFalse(nd.codec("GZIP").takesBase());
        assertFails(NdpressException.Unsupported.class, "takes no base",
                () -> nd.codec("GZIP").encodeDelta(direct(before), direct(after), delta, DType.FLOAT32, COUNT));
        exact.encodeDelta(direct(before), direct(after), delta, DType.FLOAT32, COUNT);
        Memory payload = Memory.of(delta.flip());
        Memory room = Memory.of(direct(8 * COUNT));
        assertFails(IllegalArgumentException.class, "overlap",
                () -> exact.decodeDelta(room.slice(4, 4 * COUNT), payload, room, DType.FLOAT32, COUNT));
        assertFails(NdpressException.Corrupt.class, "cut short",
                () -> exact.decodeDelta(Memory.of(direct(before)), payload.slice(0, 30), room, DType.FLOAT32, COUNT));
    }

    @Test
    void anArrayGoesThroughAFrame() {
        NdArray base = nd.array(before, 50, 100);
        byte[] frame = nd.frames().toFrame(nd.codec("EXACT"), nd.array(after, 50, 100), base);
        FrameInfo info = FrameInfo.of(frame);
        assertEquals("EXACT: " + DType.FLOAT32 + "[50, 100]", info.toString());
        assertTrue(info.isDelta() && info.isBuiltIn() && info.byteLength() == 4 * COUNT);
        assertArrayEquals(after, nd.frames().fromFrame(frame, base).toFloatArray());
        assertFails(IllegalArgumentException.class, "needs the base", () -> nd.frames().fromFrame(frame));
        assertFails(NdpressException.Corrupt.class, "cut short", () -> FrameInfo.of(Arrays.copyOf(frame, 40)));

        Memory weights = Memory.of(direct(before));
        assertEquals(4 * COUNT, nd.frames().decode(weights, Memory.of(frame), weights));
        assertFails(IllegalArgumentException.class, "already",
                () -> nd.frames().decode(weights, Memory.of(frame), weights));
    }

    @Test
    void aFrameKeepsTheLayoutOfTheCallersMemory() {
        Codec codec = nd.codec("NOOP");
        byte[] elements = {0, 1, 0, 2, 0, 3, 0, 4};
        byte[] room = new byte[(int) nd.frames().bound(codec, DType.INT16, Order.F, 2, 2)];
        long length = nd.frames().encode(
                codec, null, Memory.of(elements), Memory.of(room), DType.INT16, Order.F, ByteOrder.BIG_ENDIAN, 2, 2);
        byte[] frame = Arrays.copyOf(room, (int) length);
        assertEquals(ByteOrder.BIG_ENDIAN, FrameInfo.of(frame).byteOrder());
        assertEquals(Order.F, FrameInfo.of(frame).order());
        byte[] back = new byte[8];
        nd.frames().decode(null, Memory.of(frame), Memory.of(back));
        assertArrayEquals(elements, back);
        assertArrayEquals(new float[] {1, 3, 2, 4}, nd.frames().fromFrame(frame).toFloatArray());
    }

    @Test
    void theParametersOfTheHdf5FilterHoldTheOptions() {
        assertArrayEquals(new int[] {2, 9, 0, 0, 0, 0, 0}, nd.codec("BITROUND").with("keep_bits", "9").hdf5Parameters());
    }
}
