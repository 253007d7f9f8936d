package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodecTest extends Fixture {
    @Test
    void int8ClampsAndTruncates() {
        NdArray small = nd.compress(nd.array(new float[] {1, 1005, -3.7f}), "int8");
        assertTrue(small.isCompressed());
        assertArrayEquals(new byte[] {1, 127, -3}, small.payload());
        assertArrayEquals(new float[] {1, 127, -3}, nd.decompress(small).toFloatArray());
        assertEquals(DType.FLOAT64, nd.decompress(small, DType.FLOAT64).dtype());
        assertTrue(small.isCompressed());
    }

    @Test
    void theDefaultIsFloat16UntilChanged() {
        NdArray array = nd.array(new float[] {1, -2});
        assertArrayEquals(new byte[] {0, 0x3c, 0, (byte) 0xc0}, nd.compress(array).payload());
        nd.set("default_codec", "exact");
        assertEquals("EXACT", nd.compress(array).descriptor().orElseThrow().codec());
    }

    @Test
    void everyLosslessCodecKeepsEveryType() {
        for (Codec codec : nd.codecs()) {
            for (DType dtype : DType.values()) {
                if (codec.isLossless() && dtype.size() > 0) {
                    ByteBuffer bytes = direct(weights(3 * dtype.size()));
                    NdArray small = codec.compress(nd.wrap(bytes, dtype, Order.F, 4, 3));
                    assertEquals(bytes, nd.decompress(small).asByteBuffer(), codec + " " + dtype);
                }
            }
        }
    }

    @Test
    void javasOwnGzipReadsThePayload() throws IOException {
        byte[] payload = nd.compress(nd.array(new float[] {1.5f, -2}), "GZIP").payload();
        ByteBuffer record = ByteBuffer.wrap(new GZIPInputStream(new ByteArrayInputStream(payload)).readAllBytes());
        assertEquals(1.5f, record.getFloat(record.limit() - 8));
        assertEquals(-2f, record.getFloat(record.limit() - 4));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void encodingWorksBetweenPositionAndLimit(boolean isDirect) {
        float[] values = weights(100_001);
        Codec exact = nd.codec("EXACT");
        int bytes = values.length * Float.BYTES;
        ByteBuffer src = unaligned(isDirect, bytes).put(direct(values)).position(3);
        ByteBuffer payload = unaligned(isDirect, (int) exact.bound(DType.FLOAT32, values.length));
        ByteBuffer back = unaligned(isDirect, bytes);

        int written = exact.encode(src, payload, DType.FLOAT32, values.length);
        assertTrue(written < bytes * 0.9);
        assertEquals(List.of(0, 3 + written), List.of(src.remaining(), payload.position()));
        assertEquals(bytes, exact.decode(payload.flip().position(3).asReadOnlyBuffer(), back, DType.FLOAT32, 100_001));
        assertEquals(direct(values), back.flip().position(3));
        assertEquals(0, back.clear().get(3 + bytes));
    }

    private static ByteBuffer unaligned(boolean isDirect, int bytes) {
        ByteBuffer whole = isDirect ? direct(bytes + 6) : ByteBuffer.allocate(bytes + 6);
        return whole.position(2).slice().order(ByteOrder.LITTLE_ENDIAN).position(3).limit(3 + bytes);
    }

    @Test
    void wrongBuffersAreRefusedUntouched() {
        Codec noop = nd.codec("NOOP");
        ByteBuffer src = direct(1f, 2f);
        ByteBuffer tooShort = direct(7);
        assertFails(IllegalArgumentException.class, "holds 7", () -> noop.encode(src, tooShort, DType.FLOAT32, 2));
        assertEquals(direct(7), tooShort);
        assertEquals(0, src.position());
        assertFails(IllegalArgumentException.class, "overlap", () -> noop.encode(src, src, DType.FLOAT32, 2));
        assertFails(IllegalArgumentException.class, "read-only",
                () -> noop.encode(src, direct(8).asReadOnlyBuffer(), DType.FLOAT32, 2));
        assertFails(IllegalArgumentException.class, "LITTLE_ENDIAN",
                () -> noop.encode(ByteBuffer.allocateDirect(8), direct(8), DType.FLOAT32, 2));
        assertFails(IllegalArgumentException.class, "negative", () -> noop.bound(DType.FLOAT32, -1));
        assertFails(NdpressException.Corrupt.class, "cut short", () -> noop.decode(direct(7), src, DType.FLOAT32, 2));
        assertThrows(NdpressException.Unsupported.class, () -> nd.codec("FLOAT16").bound(DType.INT32, 1));
    }

    @Test
    void emptyBuffersAreValid() {
        Codec exact = nd.codec("EXACT");
        ByteBuffer payload = direct((int) exact.bound(DType.FLOAT32, 3, 0));
        exact.encode(direct(0), payload, DType.FLOAT32, 3, 0);
        assertEquals(0, exact.decode(payload.flip(), direct(0), DType.FLOAT32, 3, 0));
    }

    @Test
    void anOptionBelongsToTheNewCodecAlone() {
        Codec plain = nd.codec("THRESHOLD");
        Codec set = plain.with("threshold", "0.5");
        assertEquals(Optional.of("0.5"), set.get("threshold"));
        assertEquals(plain.options().get(0).defaultValue(), plain.get("threshold"));
        NdArray small = set.compress(nd.array(new float[] {0.75f, 0.25f, -2}));
        assertArrayEquals(new float[] {0.5f, 0, -0.5f}, small.toFloatArray());
        assertEquals(Map.of("threshold", "0.5"), small.descriptor().orElseThrow().options());
        assertFails(NdpressException.NotFound.class, "threshold", () -> plain.with("speed", "1"));
        assertFails(NdpressException.NotFound.class, "EXACT", () -> nd.codec("LZ77"));
        assertFails(NdpressException.NotFound.class, "max_bytes", () -> nd.set("speed", "1"));
    }

    @Test
    void inPlaceCallsReachViews() {
        NdArray array = nd.array(new float[] {1.5f, 2.5f, 300, 4}, 2, 2);
        NdArray row = array.tensorAlong(1, 1);
        assertFails(IllegalStateException.class, "view", () -> nd.codec("INT8").compressInPlace(row));
        nd.codec("INT8").compressInPlace(array);
        assertTrue(row.isCompressed());
        assertArrayEquals(new float[] {127, 4}, row.toFloatArray());
        nd.decompressInPlace(array, nd.zeros(DType.INT8));
        assertFalse(row.isCompressed());
        assertFails(IllegalStateException.class, "not compressed", array::payload);
    }

    @Test
    void aDescriptorHasNd4jsBytes() {
        Descriptor descriptor = nd.compress(nd.array(new float[3]), "INT16").descriptor().orElseThrow();
        assertEquals(new Descriptor(nd.codec("INT16"), DType.FLOAT32, 3, 6), descriptor);
        ByteBuffer bytes = ByteBuffer.wrap(descriptor.toBytes(true)).order(ByteOrder.LITTLE_ENDIAN);
        assertEquals(44, bytes.limit());
        assertEquals(List.of(12L, 6L, 3L, 4L),
                List.of(bytes.getLong(8), bytes.getLong(16), bytes.getLong(24), bytes.getLong(32)));
        assertEquals(descriptor, Descriptor.fromBytes(bytes.array()));
        assertEquals(Optional.empty(), Descriptor.fromBytes(descriptor.toBytes(false)).dtype());
    }

    @Test
    void aFramedPayloadKeepsItsCodec() {
        NdArray small = nd.compress(nd.array(weights(1000), 10, 100), "EXACT");
        Descriptor exact = small.descriptor().orElseThrow();
        byte[] frame = exact.customFrame();
        ByteBuffer framed = direct(frame.length + (int) exact.compressedLength()).put(frame);
        Memory payload = Memory.of(framed);
        assertEquals(exact.compressedLength(), small.copyPayloadTo(payload));
        ByteBuffer recorded = ByteBuffer.wrap(exact.toBytes(true)).order(ByteOrder.LITTLE_ENDIAN);
        Descriptor custom = Descriptor.fromBytes(recorded.putLong(16, framed.capacity()).array());
        assertEquals("CUSTOM", custom.codec());
        assertEquals(exact, custom.withoutCustomFrame(Memory.of(framed.clear())));
        assertArrayEquals(weights(1000), nd.fromPayload(exact, payload, Order.C, 10, 100).toFloatArray());
        assertFails(IllegalArgumentException.class, "999", () -> nd.fromPayload(exact, payload, Order.C, 999));
    }

    @Test
    void gradientsLeaveTheResidual() {
        NdArray source = nd.array(new float[] {0.75f, 0.25f, -2});
        NdArray message = nd.gradients().encodeThreshold(source, 0.5f);
        assertArrayEquals(new int[] {1, -3}, Arrays.copyOfRange(message.toIntArray(), 4, 6));
        assertArrayEquals(new float[] {0.25f, 0.25f, -1.5f}, source.toFloatArray());
        assertEquals(5, nd.gradients().encodeThreshold(nd.array(new float[] {1, 1, 1}), 0.5f, 1).count());
        NdArray target = nd.zeros(DType.FLOAT32, 3);
        nd.gradients().addMessage(message, target);
        try (Gradients.Bitmap bitmap = nd.gradients().encodeBitmap(source, 0.5f)) {
            assertEquals(1, bitmap.steps());
            nd.gradients().addMessage(bitmap.message(), target);
        }
        assertArrayEquals(new float[] {0.5f, 0, -1}, target.toFloatArray());
    }

    @Test
    void aLossComparesWithTheOriginal() {
        NdArray original = nd.array(new float[] {3, 4.5f, 200});
        Loss loss = Loss.between(original, nd.compress(original, "INT8"));
        assertEquals(73, loss.maxAbsError());
        assertEquals(Math.sqrt((0.25 + 73 * 73) / (9 + 20.25 + 40_000)), loss.relativeRmse(), 1e-12);
        assertEquals(1, loss.clamped());
    }
}
