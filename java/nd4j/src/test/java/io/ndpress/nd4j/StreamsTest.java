package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Each library reads the {@code Nd4j.write} streams, BinarySerde messages and GZIP payloads of the other. */
class StreamsTest {
    private static final List<long[]> SHAPES = List.of(
            new long[] {}, new long[] {7}, new long[] {1, 6}, new long[] {6, 1}, new long[] {3, 5},
            new long[] {2, 1, 4}, new long[] {2, 3, 4, 5});

    /** BinarySerde cannot read these back, whoever wrote them: int64 goes through a double, the others are not read. */
    private static final Set<DType> LOST_BY_BINARY_SERDE =
            Set.of(DType.BOOL, DType.BFLOAT16, DType.INT64, DType.UINT16, DType.UINT32, DType.UINT64);

    private final Ndpress nd = Ndpress.shared();

    static Stream<Arguments> formatsAndTypes() {
        return Stream.of(Serde.values()).flatMap(serde -> Samples.types().stream().map(it -> Arguments.of(serde, it)));
    }

    static Stream<Arguments> formatsAndCodecs() {
        return Stream.of(Serde.values()).flatMap(serde -> CompressorTest.codecs().map(it -> Arguments.of(serde, it)));
    }

    @ParameterizedTest
    @MethodSource("formatsAndTypes")
    void plainArraysGoBothWaysAsTheSameBytes(Serde serde, DType dtype) throws IOException {
        for (long[] shape : SHAPES) {
            for (char order : shape.length < 2 ? new char[] {'c'} : new char[] {'c', 'f'}) {
                INDArray theirs = Samples.theirs(dtype, order, shape);
                byte[] written = serde.nd4jWrite(theirs);
                try (NdArray read = serde.ndpressRead(written); NdArray ours = Samples.ours(dtype, order, shape)) {
                    assertSameBits(theirs, read);
                    assertArrayEquals(written, serde.ndpressWrite(read));
                    assertArrayEquals(written, serde.ndpressWrite(ours), ours + " in order " + order);
                    if (serde == Serde.STREAM || !LOST_BY_BINARY_SERDE.contains(dtype)) {
                        assertSameBits(theirs, serde.nd4jRead(serde.ndpressWrite(ours)));
                    }
                }
            }
        }
    }

    @Test
    void binarySerdeMisreadsItsOwnMessagesOfThoseTypes() throws IOException {
        for (DType dtype : LOST_BY_BINARY_SERDE) {
            INDArray theirs = Samples.theirs(dtype, 'c', 500);
            INDArray back = Serde.BINARY.nd4jRead(Serde.BINARY.nd4jWrite(theirs));
            assertThrows(AssertionError.class, () -> assertSameBits(theirs, back), dtype.name());
        }
    }

    @ParameterizedTest
    @MethodSource("formatsAndTypes")
    void gzipGoesBothWays(Serde serde, DType dtype) throws IOException {
        INDArray plain = Samples.theirs(dtype, 'f', 9, 31);
        INDArray theirs = Samples.theirs(dtype, 'f', 9, 31);
        Nd4j.getCompressor().compressi(theirs, "GZIP");
        try (NdArray read = serde.ndpressRead(serde.nd4jWrite(theirs));
                NdArray source = Samples.ours(dtype, 'f', 9, 31);
                NdArray ours = nd.compress(source, "GZIP")) {
            assertEquals("GZIP", read.descriptor().orElseThrow().codec());
            assertSameBits(plain, read);
            assertArrayEquals(inflated(Samples.payload(theirs)), inflated(ours.payload()));
            INDArray back = serde.nd4jRead(serde.ndpressWrite(ours));
            assertEquals("GZIP", Samples.descriptor(back).getCompressionAlgorithm());
            assertSameBits(plain, Nd4j.getCompressor().decompress(back));
        }
    }

    @ParameterizedTest
    @MethodSource("formatsAndTypes")
    void exactCarriesEveryTypeBothWays(Serde serde, DType dtype) throws IOException {
        INDArray plain = Samples.theirs(dtype, 'f', 9, 31);
        byte[] written = serde.nd4jWrite(Nd4j.getCompressor().compress(plain, "EXACT"));
        try (NdArray read = serde.ndpressRead(written)) {
            assertEquals("EXACT", read.descriptor().orElseThrow().codec());
            assertSameBits(plain, read);
            assertSameBits(plain, Nd4j.getCompressor().decompress(serde.nd4jRead(written)));
            assertSameBits(plain, Nd4j.getCompressor().decompress(serde.nd4jRead(serde.ndpressWrite(read))));
        }
    }

    @ParameterizedTest
    @MethodSource("formatsAndCodecs")
    void everyCodecOfThePlugInGoesBothWays(Serde serde, String codec) throws IOException {
        INDArray small = CompressorTest.compress(Samples.weights(4, 40), codec);
        INDArray expected = Nd4j.getCompressor().decompress(small);
        byte[] written = serde.nd4jWrite(small);
        try (NdArray read = serde.ndpressRead(written)) {
            assertEquals(codec, read.descriptor().orElseThrow().codec());
            assertSameBits(expected, read);
            assertSameBits(expected, Nd4j.getCompressor().decompress(serde.nd4jRead(written)));
            assertSameBits(expected, Nd4j.getCompressor().decompress(serde.nd4jRead(serde.ndpressWrite(read))));
        }
    }

    @ParameterizedTest
    @EnumSource(Serde.class)
    void noopIsReadThoughNd4jRecordsNoLength(Serde serde) throws IOException {
        INDArray plain = Samples.weights(3, 5);
        INDArray small = Nd4j.getCompressor().compress(plain, "NOOP");
        assertEquals(0, Samples.descriptor(small).getCompressedLength());
        try (NdArray read = serde.ndpressRead(serde.nd4jWrite(small))) {
            assertTrue(read.isCompressed());
            assertSameBits(plain, read);
            INDArray back = serde.nd4jRead(serde.ndpressWrite(read));
            assertArrayEquals(Samples.payload(small), Samples.payload(back));
            // Nd4j.read drops the element size, and without it ND4J's NOOP copies nothing.
            if (serde == Serde.BINARY) {
                assertSameBits(plain, Nd4j.getCompressor().decompress(back));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Serde.class)
    void permutedStridesGoBothWays(Serde serde) throws IOException {
        INDArray theirs = Samples.theirs(DType.FLOAT32, 'c', 2, 3, 4).permute(2, 0, 1);
        try (NdArray read = serde.ndpressRead(serde.nd4jWrite(theirs));
                NdArray source = Samples.ours(DType.FLOAT32, 'c', 2, 3, 4);
                NdArray ours = source.permute(2, 0, 1)) {
            assertSameBits(theirs, read);
            assertSameBits(theirs, serde.nd4jRead(serde.ndpressWrite(ours)));
        }
    }

    @Test
    void emptyArraysAreRead() throws IOException {
        try (NdArray rankless = Serde.STREAM.ndpressRead(Serde.STREAM.nd4jWrite(Nd4j.empty(DataType.INT32)))) {
            assertEquals("INT32[0]", rankless.toString());
        }
        for (long[] shape : List.of(new long[] {0}, new long[] {3, 0, 2})) {
            INDArray theirs = Nd4j.create(DataType.DOUBLE, shape);
            try (NdArray read = Serde.STREAM.ndpressRead(Serde.STREAM.nd4jWrite(theirs))) {
                assertSameBits(theirs, read);
            }
        }
    }

    @Test
    void emptyArraysAreWritten() throws IOException {
        try (NdArray ours = nd.zeros(DType.FLOAT64, 3, 0, 2)) {
            assertSameBits(Serde.STREAM.nd4jRead(Serde.STREAM.ndpressWrite(ours)), ours);
        }
    }

    @Test
    void dataSetsGoBothWays() throws IOException {
        List<String> names = List.of("features", "labels", "featuresMask", "labelsMask");
        List<INDArray> parts = List.of(
                Samples.weights(2, 3, 5), Samples.weights(2, 4, 6), Samples.weights(2, 5), Samples.weights(2, 6));
        ByteArrayOutputStream theirs = new ByteArrayOutputStream();
        new DataSet(parts.get(0), parts.get(1), parts.get(2), parts.get(3)).save(theirs);
        ByteArrayOutputStream ours = new ByteArrayOutputStream();
        try (TensorReader reader = nd.reader().open(theirs.toByteArray());
                TensorWriter writer = nd.writer().set("format", "dataset").open(ours)) {
            for (int i = 0; i < names.size(); i++) {
                try (NdArray part = reader.read(names.get(i))) {
                    assertSameBits(parts.get(i), part);
                    writer.write(names.get(i), part);
                }
            }
            writer.finish();
        }
        assertArrayEquals(theirs.toByteArray(), ours.toByteArray());
    }

    private static byte[] inflated(byte[] gzip) throws IOException {
        return new GZIPInputStream(new ByteArrayInputStream(gzip)).readAllBytes();
    }
}
