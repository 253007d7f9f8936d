package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** {@link Nd4jArrays}. */
class ConversionTest {
    private final Ndpress nd = Ndpress.shared();

    @TempDir
    Path folder;

    /** Whole arrays, and a view of each kind that ND4J makes. */
    static List<INDArray> layouts(DType dtype) {
        List<INDArray> arrays = new ArrayList<>(List.of(Samples.theirs(dtype, 'c'), Samples.theirs(dtype, 'c', 5)));
        for (char order : new char[] {'c', 'f'}) {
            INDArray block = Samples.theirs(dtype, order, 4, 5, 6);
            INDArray matrix = block.get(all(), point(2), all());
            arrays.addAll(List.of(
                    block, block.permute(2, 0, 1), block.slice(0), block.slice(2, 2), block.reshape(order, 20, 6),
                    block.get(interval(1, 3), all(), interval(1, 2, 6)), block.get(all(), interval(0, 2), all()),
                    block.get(point(3), point(4), point(5)), Nd4j.expandDims(block.slice(1), 0),
                    block.tensorAlongDimension(0, 0), block.tensorAlongDimension(3, 0, 2),
                    matrix, matrix.transpose(), matrix.getRow(1),
                    matrix.getColumn(0), matrix.getColumn(5, true), matrix.getColumn(4).reshape(2, 2),
                    matrix.permute(1, 0).reshape(1, 6, 4)));
        }
        return arrays;
    }

    @ParameterizedTest
    @MethodSource(Samples.TYPES)
    void everyTypeAndViewGoesBothWays(DType dtype) {
        for (INDArray theirs : layouts(dtype)) {
            try (NdArray shared = Nd4jArrays.wrap(theirs); NdArray copy = Nd4jArrays.toNdArray(theirs)) {
                assertSameBits(theirs, shared);
                assertSameBits(theirs, copy);
                assertSameBits(theirs, Nd4jArrays.toINDArray(shared));
                assertEquals(theirs.ordering(), Nd4jArrays.toINDArray(copy).ordering());
            }
        }
    }

    @Test
    void wrapSharesMemoryAndACopyDoesNot() {
        INDArray theirs = Nd4j.zeros(DataType.FLOAT, 3, 4);
        try (NdArray shared = Nd4jArrays.wrap(theirs.getColumn(2)); NdArray copy = Nd4jArrays.toNdArray(theirs)) {
            shared.assign(7);
            assertEquals(7, theirs.getFloat(1, 2));
            assertEquals(0, copy.getDouble(1, 2));
        }
    }

    @Test
    void reversedAndBroadcastViewsComeDense() {
        try (NdArray row = nd.array(new int[] {1, 2, 3}); NdArray reversed = row.slice(0, 2, 3, -1);
                NdArray repeated = reversed.broadcast(2, 3)) {
            assertSameBits(Nd4j.createFromArray(new int[][] {{3, 2, 1}, {3, 2, 1}}), Nd4jArrays.toINDArray(repeated));
        }
    }

    @Test
    void emptyArraysKeepTheirTypeAndShape() {
        try (NdArray rankless = Nd4jArrays.toNdArray(Nd4j.empty(DataType.INT32));
                NdArray ranked = Nd4jArrays.toNdArray(Nd4j.create(DataType.FLOAT16, 3, 0, 2))) {
            assertEquals("INT32[0]", rankless.toString());
            assertEquals("FLOAT16[3, 0, 2]", ranked.toString());
            assertTrue(Nd4jArrays.toINDArray(ranked).isEmpty());
            assertSameBits(Nd4jArrays.toINDArray(ranked), ranked);
        }
    }

    @Test
    void stringsKeepEveryCharacter() {
        String[] strings = {"plain", "", "gr\u00fc\u00df", "\u6570\ud83d\ude00"};
        try (NdArray ours = nd.array(strings, 2, 2)) {
            INDArray theirs = Nd4jArrays.toINDArray(ours);
            assertEquals(strings[3], theirs.getString(3));
            try (NdArray back = Nd4jArrays.toNdArray(theirs)) {
                assertArrayEquals(new long[] {2, 2}, back.shape());
                assertArrayEquals(strings, back.toStringArray());
            }
        }
    }

    @Test
    void aTypeThatNd4jLacksIsRefusedByName() {
        try (NdArray complex = nd.zeros(DType.COMPLEX64, 2)) {
            Exception error = assertThrows(IllegalArgumentException.class, () -> Nd4jArrays.toINDArray(complex));
            assertTrue(error.getMessage().contains("COMPLEX64"), error.getMessage());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"EXACT", "GZIP", "NOOP"})
    void aCompressedArrayStaysCompressed(String codec) {
        INDArray plain = Samples.theirs(DType.FLOAT32, 'f', 5, 7);
        try (NdArray ours = Nd4jArrays.toNdArray(Nd4j.getCompressor().compress(plain, codec))) {
            assertEquals(codec, ours.descriptor().orElseThrow().codec());
            assertSameBits(plain, ours);
            INDArray theirs = Nd4jArrays.toINDArray(ours);
            assertTrue(theirs.isCompressed());
            assertSameBits(plain, Nd4j.getCompressor().decompress(theirs));
        }
    }

    @Test
    void aDescriptorWithoutATypeTakesThatOfTheShapeInfo() {
        INDArray small = Nd4j.getCompressor().getCompressor("NOOP").compress(new double[] {1.5, -2});
        try (NdArray ours = Nd4jArrays.wrap(small)) {
            assertSameBits(Nd4j.createFromArray(new double[][] {{1.5, -2}}), ours);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"w.ndp", "w.bin", "w.npy", "w.safetensors"})
    void aFileKeepsItsArray(String name) throws IOException {
        INDArray view = Samples.weights(6, 8).get(interval(1, 5), interval(0, 2, 8));
        Nd4jArrays.write(view, folder.resolve(name));
        assertSameBits(view, Nd4jArrays.read(folder.resolve(name)));
    }

    @Test
    void readDoesNotGuessAmongSeveralTensors() throws IOException {
        Path path = folder.resolve("two.ndp");
        try (TensorWriter writer = nd.writer().open(path); NdArray array = nd.zeros(DType.INT8, 1)) {
            writer.write("first", array);
            writer.write("second", array);
            writer.finish();
        }
        assertThrows(IllegalArgumentException.class, () -> Nd4jArrays.read(path));
    }

    @Test
    @Tag("long")
    void moreThanTwoToTheThirtyOneElementsSurvive() throws IOException {
        long rows = (1 << 16) + 1;
        long columns = 1 << 15;
        try (INDArray large = Nd4j.create(DataType.INT8, rows, columns)) {
            large.getRow(rows - 1).assign(Samples.theirs(DType.INT8, 'c', columns));
            Nd4jArrays.write(large, folder.resolve("large.ndp"));
            Nd4jArrays.write(Nd4j.getCompressor().compress(large, "EXACT"), folder.resolve("small.ndp"));
        }
        for (String name : List.of("large.ndp", "small.ndp")) {
            try (INDArray back = Nd4j.getCompressor().decompress(Nd4jArrays.read(folder.resolve(name)))) {
                assertSameBits(Nd4j.create(DataType.INT8, columns), back.getRow(0));
                assertSameBits(Samples.theirs(DType.INT8, 'c', columns), back.getRow(rows - 1));
            }
        }
    }
}
