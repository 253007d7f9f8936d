package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.DType;
import io.ndpress.Descriptor;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.BasicNDArrayCompressor;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** What ND4J's compressor promised while it had its lossy codecs, through ND4J's own calls. */
class BehavioursTest {
    private static final float[] V = {1, 2, 3, 4, 5};

    private final BasicNDArrayCompressor compressor = Nd4j.getCompressor();
    private final String defaultCodec = compressor.getDefaultCompression();

    @AfterEach
    void restoreTheDefault() {
        compressor.setDefaultCompression(defaultCodec);
    }

    @ParameterizedTest
    @ValueSource(strings = {"GZIP", "FLOAT16", "UINT8", "EXACT"})
    void descriptorSurvivesItsBytes(String codec) {
        CompressionDescriptor descriptor = Samples.descriptor(compressor.compress(row(V), codec));
        assertEquals(descriptor, CompressionDescriptor.fromByteBuffer(descriptor.toByteBuffer()));
    }

    @Test
    void bothLibrariesGiveADescriptorTheSameBytes() {
        CompressionDescriptor theirs = new CompressionDescriptor(row(V).data(), "GZIP");
        theirs.setCompressionType(CompressionType.LOSSY);
        theirs.setCompressedLength(7);
        byte[] bytes = new byte[44];
        theirs.toByteBuffer().get(bytes);
        Descriptor ours = Descriptor.fromBytes(bytes);
        assertEquals(List.of("GZIP", false, DType.FLOAT32, 5L, 4, 20L, 7L), List.of(
                ours.codec(), ours.isLossless(), ours.dtype().orElseThrow(), ours.count(), ours.elementSize(),
                ours.originalLength(), ours.compressedLength()));
        assertArrayEquals(bytes, ours.toBytes(true));
    }

    @ParameterizedTest
    @ValueSource(strings = {"GZIP", "FLOAT16", "EXACT"})
    void inPlaceCallsSetAndClearTheFlag(String codec) {
        INDArray array = row(V);
        compressor.setDefaultCompression(codec).compressi(array);
        assertTrue(array.isCompressed());
        compressor.decompressi(array);
        assertFalse(array.isCompressed());
        assertSameBits(row(V), array);
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT8", "FLOAT16", "FLOAT8", "UINT8", "INT16", "BFLOAT16", "FLOAT8_E4M3", "FLOAT8_E5M2"})
    void smallIntegersSurviveEveryCast(String codec) {
        assertTrue(compressor.getAvailableCompressors().contains(codec));
        assertRoundTrip(codec, row(V));
    }

    @ParameterizedTest
    @ValueSource(strings = {"GZIP", "NOOP", "EXACT"})
    void losslessCodecsKeepALongRow(String codec) {
        assertRoundTrip(codec, line(1, 10_000, 20_000));
    }

    @ParameterizedTest
    @CsvSource({
        "FLOAT16, 1 2 3 4 5, 1 2 3 4 5",
        "UINT8, 1 2 3 4 5, 1 2 3 4 5",
        "UINT8, 1 2 3 4 1005, 1 2 3 4 255",
        "INT8, 1 2 3 4 1005 -3.7, 1 2 3 4 127 -3"
    })
    void bareBuffersAreTruncatedAndClamped(String codec, String source, String expected) {
        DataBuffer small = compressor.setDefaultCompression(codec).compress(Nd4j.createBuffer(floats(source)));
        assertEquals(DataType.COMPRESSED, small.dataType());
        assertArrayEquals(floats(expected), compressor.decompress(small, DataType.FLOAT).asFloat());
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLOAT16", "INT8", "NOOP", "EXACT"})
    void rawFloatsBecomeOneRow(String codec) {
        INDArray small = compressor.setDefaultCompression(codec).compress(V);
        assertTrue(small.isCompressed());
        assertNotNull(small.data());
        assertNotNull(small.shapeInfoDataBuffer());
        assertSameBits(row(V), compressor.decompress(small));
    }

    @ParameterizedTest
    @CsvSource({"EXACT, 100, 0", "FLOAT16, 100, 0.1", "INT16, 2500, 0"})
    void arithmeticInPlaceDecompresses(String codec, float last, float tolerance) {
        INDArray source = line(1, last, 2500);
        INDArray small = compressor.compress(source, codec);
        small.muli(1.0);
        assertFalse(small.isCompressed());
        assertArrayEquals(source.toFloatVector(), small.toFloatVector(), tolerance);
    }

    @Test
    void readingAnElementDecompresses() {
        INDArray source = line(1, 100, 2500);
        assertEquals(source.getFloat(1234), compressor.compress(source, "EXACT").getFloat(1234));
    }

    /** The two lists of docs/from-nd4j.md. */
    @ParameterizedTest
    @ValueSource(strings = {"GZIP", "EXACT"})
    void onlySomeCallsTakeACompressedArray(String codec) {
        INDArray plain = line(1, 9, 9).reshape(3, 3);
        List<Function<INDArray, Object>> working = List.of(it -> it.getFloat(1, 1), it -> it.putScalar(0, 0, 5),
                INDArray::toString, it -> it.addi(1), it -> it.assign(1), INDArray::transpose, it -> it.reshape(9),
                it -> it.permute(1, 0), it -> it.getColumn(1), it -> it.slice(1), it -> it.castTo(DataType.DOUBLE),
                it -> it.equals(plain));
        for (Function<INDArray, Object> call : working) {
            assertEquals(call.apply(plain.dup()), call.apply(compressor.compress(plain, codec)));
        }
        List<Function<INDArray, Object>> failing = List.of(it -> it.add(1), it -> it.mul(2), plain::add, plain::mmul,
                it -> it.mmul(plain), it -> it.sum(0), it -> it.mean(0), INDArray::maxNumber, INDArray::norm2Number,
                it -> it.argMax(0), Transforms::exp, it -> Nd4j.concat(0, it, plain), it -> Nd4j.vstack(it, plain),
                it -> it.getRow(1), INDArray::toFloatMatrix, it -> it.data().asFloat(), INDArray::like,
                INDArray::hashCode);
        for (Function<INDArray, Object> call : failing) {
            INDArray small = compressor.compress(plain, codec);
            assertThrows(RuntimeException.class, () -> call.apply(small));
        }
    }

    @Test
    void duplicateStaysCompressedInTheSameOrderOnly() {
        INDArray source = line(1, 100, 2500);
        INDArray small = compressor.compress(source, "EXACT");
        assertTrue(small.dup('c').isCompressed());
        assertSameBits(source, compressor.decompress(small.dup('c')));
        INDArray other = small.dup('f');
        assertFalse(other.isCompressed());
        assertEquals('f', other.ordering());
        assertSameBits(source, other);
    }

    @ParameterizedTest
    @CsvSource({"UINT8, 250, 250, 0", "EXACT, 10, 11, 0", "FLOAT16, 5, 10, 0.1"})
    void streamKeepsAnArrayCompressed(String codec, float last, int count, float tolerance) throws IOException {
        INDArray source = line(1, last, count);
        INDArray back = Serde.STREAM.nd4jRead(Serde.STREAM.nd4jWrite(compressor.compress(source, codec)));
        assertTrue(back.isCompressed());
        assertArrayEquals(source.toFloatVector(), compressor.decompress(back).toFloatVector(), tolerance);
    }

    private void assertRoundTrip(String codec, INDArray source) {
        INDArray before = source.dup();
        INDArray small = compressor.setDefaultCompression(codec).compress(source);
        assertEquals(DataType.COMPRESSED, small.data().dataType());
        INDArray back = compressor.decompress(small);
        assertTrue(small.isCompressed());
        assertFalse(source.isCompressed());
        assertFalse(back.isCompressed());
        assertSameBits(before, source);
        assertSameBits(before, back);
    }

    private static INDArray row(float... values) {
        return Nd4j.create(values, new long[] {1, values.length}, DataType.FLOAT);
    }

    private static INDArray line(float first, float last, int count) {
        double step = (last - first) / (count - 1.0);
        return row(narrow(IntStream.range(0, count).mapToDouble(i -> first + i * step).toArray()));
    }

    private static float[] floats(String text) {
        return narrow(Arrays.stream(text.split(" ")).mapToDouble(Double::parseDouble).toArray());
    }

    private static float[] narrow(double[] values) {
        return Nd4j.createFromArray(values).toFloatVector();
    }
}
