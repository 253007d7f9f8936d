package io.ndpress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ArrayTest extends Fixture {
    private final NdArray matrix = nd.array(new int[] {1, 2, 3, 4, 5, 6}, 2, 3);

    @Test
    void everyJavaArrayComesBack() {
        float[] floats = {-0f, Float.NaN, Float.MIN_VALUE, Float.NEGATIVE_INFINITY};
        assertArrayEquals(floats, nd.array(floats).toFloatArray());
        assertArrayEquals(new double[] {Math.PI}, nd.array(new double[] {Math.PI}).toDoubleArray());
        assertArrayEquals(new byte[] {-128, 127}, nd.array(new byte[] {-128, 127}).toByteArray());
        assertArrayEquals(new short[] {-300}, nd.array(new short[] {-300}).toShortArray());
        assertArrayEquals(new int[] {Integer.MIN_VALUE}, nd.array(new int[] {Integer.MIN_VALUE}).toIntArray());
        assertArrayEquals(longs(Long.MAX_VALUE - 1), nd.array(longs(Long.MAX_VALUE - 1)).toLongArray());
        assertArrayEquals(new boolean[] {true, false}, nd.array(new boolean[] {true, false}).toBooleanArray());
        String[] strings = {"", "a\0b", "\uD83D\uDE00"};
        assertArrayEquals(strings, nd.array(strings).toStringArray());
        assertEquals(strings[2], nd.array(strings).getString(2));
    }

    @Test
    void textIsStandardUtf8() {
        ByteBuffer bytes = direct(21);
        assertEquals(21, nd.array(new String[] {"\0\uD83D\uDE00"}).copyTo(bytes, Order.C));
        ByteBuffer expected = direct(21).putLong(0).putLong(5).put("\0\uD83D\uDE00".getBytes(UTF_8));
        assertEquals(expected.flip(), bytes.flip());
        assertEquals("\0\uD83D\uDE00", nd.array(bytes, DType.UTF8, Order.C).getString());
        assertFails(IllegalArgumentException.class, "surrogate", () -> nd.array(new String[] {"\uD83D"}));
        assertFails(IllegalArgumentException.class, "surrogate", () -> nd.codec("\uD83D"));
    }

    @Test
    void anEmptyShapeIsAScalarsEverywhere() {
        NdArray scalar = nd.zeros(DType.FLOAT32);
        assertEquals(0, nd.array(new float[] {7}, scalar.shape()).rank());
        assertEquals(1, nd.array(new float[] {7}).rank());
        assertEquals(List.of(1L, 4L), List.of(scalar.count(), scalar.byteLength()));
        NdArray empty = nd.array(new float[0], 3, 0, 2);
        assertEquals("FLOAT32[3, 0, 2]", nd.decompress(nd.compress(empty, "EXACT")).toString());
        assertEquals(0, empty.asByteBuffer().capacity());
    }

    @Test
    void javasTypesAreTheLibrarys() {
        for (DType dtype : DType.values()) {
            if (dtype.size() > 0) {
                assertEquals(3L * dtype.size(), nd.zeros(dtype, 3).byteLength());
            }
            assertEquals(dtype, Variable.output("y", dtype).dtype());
            assertEquals(dtype.isFloat(), nd.codec("FLOAT16").accepts(dtype));
        }
    }

    @Test
    void conversionClampsAndUnsignedElementsPassAsBits() {
        NdArray floats = nd.array(new float[] {-1.9f, 200.5f, 1e9f, Float.NaN});
        assertArrayEquals(new byte[] {-1, 127, 127, 0}, floats.toByteArray());
        assertArrayEquals(new byte[] {0, (byte) 200, -1, 0}, floats.convert(DType.UINT8).toByteArray());
        assertArrayEquals(new int[] {0, 200, 255, 0}, floats.convert(DType.UINT8).toIntArray());
        NdArray unsigned = nd.zeros(DType.UINT64);
        unsigned.setLong(longs(), -1);
        assertEquals(-1, unsigned.getLong());
        assertEquals(0x1p64, unsigned.getDouble());
    }

    @Test
    void viewsShareTheElements() {
        NdArray reversed = matrix.slice(1, 2, 2, -2);
        assertArrayEquals(new int[] {3, 1, 6, 4}, reversed.toIntArray());
        assertArrayEquals(longs(3, -2), reversed.strides());
        assertEquals(List.of(2L, true, false), List.of(reversed.offset(), reversed.isView(), matrix.isView()));
        assertArrayEquals(new int[] {1, 4, 2, 5, 3, 6}, matrix.permute(1, 0).toIntArray());
        assertEquals(5, matrix.reshape(3, 2).getLong(2, 0));
        assertEquals(3, matrix.tensorCount(0));
        assertArrayEquals(new int[] {2, 5, 2, 5}, matrix.tensorAlong(1, 0).broadcast(2, 2).toIntArray());
        assertArrayEquals(new int[] {2, 6}, matrix.strided(longs(2), longs(4), 1, Order.C).toIntArray());

        NdArray copy = matrix.duplicate(Order.F);
        reversed.setDouble(longs(1, 0), 60.9);
        assertEquals(List.of(60L, 6L), List.of(matrix.getLong(1, 2), copy.getLong(1, 2)));
        assertArrayEquals(longs(1, 2), copy.strides());
        assertEquals(Order.F, copy.order());
    }

    @Test
    void nothingReachesOutsideTheMemory() {
        List<Executable> calls = List.of(
                () -> matrix.getLong(2, 0),
                () -> matrix.getLong(-1, 0),
                () -> matrix.getLong(0),
                () -> matrix.slice(1, 1, 3, 1),
                () -> matrix.slice(1, 0, 2, Long.MIN_VALUE),
                () -> matrix.slice(0, -1, 1, 1),
                () -> matrix.permute(0, 0),
                () -> matrix.reshape(7),
                () -> matrix.tensorAlong(2, 1),
                () -> matrix.strided(longs(2), longs(6), 0, Order.C),
                () -> matrix.strided(longs(2), longs(-1), 0, Order.C),
                () -> matrix.copyTo(direct(23), Order.C),
                () -> nd.array(new float[5], 2, 3),
                () -> nd.wrap(direct(23), DType.INT32, Order.C, 6),
                () -> Memory.of(direct(8)).slice(1, Long.MAX_VALUE),
                () -> Memory.unsafe(0, 1, this));
        for (int i = 0; i < calls.size(); i++) {
            assertThrows(IllegalArgumentException.class, calls.get(i), "call " + i);
        }
    }

    @Test
    void sizesPastMemoryOrJavaAreExceptions() {
        assertThrows(NdpressException.OutOfMemory.class, () -> nd.zeros(DType.INT8, 1L << 62));
        assertThrows(NdpressException.Limit.class, () -> nd.zeros(DType.INT8, 1L << 40, 1L << 40));
        NdArray huge = nd.array(new byte[] {9}).broadcast(1L << 33);
        assertEquals(9, huge.getLong((1L << 33) - 1));
        assertFails(NdpressException.Limit.class, "8589934592 elements", huge::toByteArray);
        NdArray terabyte = nd.array(new String[] {"x".repeat(1 << 20)}).broadcast(1 << 20);
        assertFails(NdpressException.Limit.class, "bytes", terabyte::toStringArray);
    }

    @Test
    void arithmeticBroadcastsAndWorksInPlace() {
        NdArray row = nd.array(new int[] {10, 20, 30});
        assertArrayEquals(new int[] {11, 22, 33, 14, 25, 36}, matrix.apply(Op.ADD, row).toIntArray());
        assertArrayEquals(new int[] {9, 19, 29}, row.apply(Op.SUBTRACT, 1).toIntArray());
        row.applyInto(Op.MULTIPLY, 2, row);
        row.applyInto(Op.SUBTRACT, row.slice(0, 2, 3, -1), row);
        assertArrayEquals(new int[] {-40, 0, 40}, row.toIntArray());
        assertThrows(IllegalArgumentException.class, () -> row.apply(Op.ADD, 0.5));
        matrix.assign(row);
        matrix.tensorAlong(0, 1).assign(7.5f);
        assertTrue(matrix.equalsWithin(nd.array(new double[] {7, 7, 7.25, -40, 0, 40}, 2, 3), 0.25));
        assertFalse(matrix.equalsWithin(nd.array(new double[] {7, 7, 7.25, -40, 0, 40}, 2, 3), 0.2));
    }

    @Test
    void aWholeNumberOfAnyClassKeepsAllItsBits() {
        NdArray scalar = nd.zeros(DType.INT64);
        scalar.assign(BigInteger.valueOf(Long.MAX_VALUE - 1));
        assertEquals(Long.MAX_VALUE - 1, scalar.getLong());
        scalar.assign(BigInteger.ONE.shiftLeft(64));
        assertEquals(Long.MAX_VALUE, scalar.getLong());
    }

    @Test
    void thePlannerDescribesLayouts() {
        assertTrue(Planner.canDoOpDirectly(matrix, matrix.duplicate()));
        assertFalse(Planner.canDoOpDirectly(matrix, matrix.duplicate(Order.F)));
        assertEquals(1, Planner.chooseElementWiseDimension(matrix, matrix));
        assertEquals(List.of(false, true), List.of(Planner.isVector(matrix), Planner.isVector(matrix.reshape(6, 1))));
        assertEquals(OptionalLong.of(3), Planner.elementWiseStride(matrix.tensorAlong(0, 0)));
        assertEquals(OptionalLong.empty(), Planner.elementWiseStride(matrix.slice(1, 0, 2, 1)));
        Planner.TensorStats columns = Planner.tensorStats(matrix.slice(1, 1, 2, 1), 0);
        assertEquals(List.of(1L, 2L, 2L, OptionalLong.of(1), OptionalLong.of(3)), List.of(columns.firstOffset(),
                columns.tensorCount(), columns.tensorLength(), columns.separation(), columns.elementWiseStride()));
    }

    @Test
    void nullIsAnException() {
        assertFails(NullPointerException.class, "shape", () -> matrix.reshape((long[]) null));
        assertFails(NullPointerException.class, "name", () -> nd.codec(null));
        assertFails(NullPointerException.class, "dst", () -> matrix.copyTo((Memory) null, Order.C));
        assertThrows(NullPointerException.class, () -> nd.array(new String[1]));
        assertThrows(NullPointerException.class, () -> nd.decompressInPlace(matrix, null));
    }
}
