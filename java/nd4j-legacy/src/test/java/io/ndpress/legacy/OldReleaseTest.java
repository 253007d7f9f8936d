package io.ndpress.legacy;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.ndpress.DType;
import io.ndpress.Descriptor;
import io.ndpress.Memory;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The old release's codecs and streams, in both directions. */
class OldReleaseTest {
    private static final List<String> LOSSY = List.of("FLOAT16", "FLOAT8", "INT8", "UINT8", "INT16");

    private final Ndpress nd = Ndpress.shared();

    static List<String> lossy() {
        return LOSSY;
    }

    static Stream<Arguments> formatsAndTypes() {
        return Stream.of(Serde.values()).flatMap(
                serde -> Stream.of(DType.FLOAT32, DType.FLOAT64).map(dtype -> Arguments.of(serde, dtype)));
    }

    static Stream<Arguments> formatsTypesAndLossyCodecs() {
        return formatsAndTypes().map(Arguments::get)
                .flatMap(pair -> LOSSY.stream().map(codec -> Arguments.of(pair[0], pair[1], codec)))
                // BinarySerde misspells UINT8, and throws on it.
                .filter(triple -> triple.get()[0] == Serde.STREAM || !triple.get()[2].equals("UINT8"));
    }

    @BeforeEach
    void startWithFloats() {
        use(DType.FLOAT32);
    }

    @ParameterizedTest
    @MethodSource("formatsAndTypes")
    void plainArraysGoBothWays(Serde serde, DType dtype) throws IOException {
        use(dtype);
        for (int[] shape : new int[][] {{1, 1}, {1, 6}, {6, 1}, {3, 5}, {2, 1, 4}, {2, 3, 4, 5}}) {
            for (char order : new char[] {'c', 'f'}) {
                double[] values = new Random(1).doubles(IntStream.of(shape).reduce(1, (a, b) -> a * b)).toArray();
                INDArray theirs = theirs(values, shape).dup(order);
                byte[] written = serde.nd4jWrite(theirs);
                try (NdArray read = serde.ndpressRead(written); NdArray ours = ours(values, dtype, order, shape)) {
                    assertEquals(dtype, read.dtype());
                    assertSameValues(theirs, read);
                    assertArrayEquals(written, serde.ndpressWrite(read));
                    assertSameValues(serde.nd4jRead(serde.ndpressWrite(ours)), ours);
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("formatsTypesAndLossyCodecs")
    void lossyCodecsGoBothWaysAsTheSameBytes(Serde serde, DType dtype, String codec) throws IOException {
        use(dtype);
        double[] values = valuesFor(codec);
        int[] shape = {2, values.length / 2};
        for (char order : new char[] {'c', 'f'}) {
            INDArray theirs = Nd4j.getCompressor().compress(theirs(values, shape).dup(order), codec);
            byte[] written = serde.nd4jWrite(theirs);
            try (NdArray read = serde.ndpressRead(written); NdArray plain = ours(values, dtype, order, shape);
                    NdArray ours = nd.compress(plain, codec)) {
                assertEquals(ours.descriptor(), read.descriptor());
                assertArrayEquals(read.payload(), ours.payload());
                assertArrayEquals(written, serde.ndpressWrite(ours));
                assertSameValues(Nd4j.getCompressor().decompress(theirs), read);
                assertSameValues(serde.nd4jRead(serde.ndpressWrite(ours)), ours);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("lossy")
    void everyCodeDecodesAlike(String codec) throws IOException {
        int width = codec.endsWith("16") ? 2 : 1;
        int count = 1 << 8 * width;
        ByteBuffer codes = ByteBuffer.allocate(count * width);
        IntStream.range(0, count).forEach(code -> codes.put(new byte[] {(byte) code, (byte) (code >> 8)}, 0, width));
        Descriptor descriptor = new Descriptor(nd.codec(codec), DType.FLOAT32, count, codes.capacity());
        try (NdArray ours = nd.fromPayload(descriptor, Memory.of(codes.flip()), Order.C, 1, count)) {
            assertSameValues(Serde.STREAM.nd4jRead(Serde.STREAM.ndpressWrite(ours)), ours);
        }
    }

    /** Where ND4J's encoders overflow or shift too far, ndpress deliberately differs. */
    @ParameterizedTest
    @ValueSource(strings = {"FLOAT8 100 Infinity", "FLOAT8 1e-5 0", "INT8 3e9 127", "INT16 NaN 0"})
    void undefinedCodesAreNotCopied(String line) {
        String[] codecInputAndResult = line.split(" ");
        double[] input = {Double.parseDouble(codecInputAndResult[1])};
        double result = Double.parseDouble(codecInputAndResult[2]);
        INDArray theirs = Nd4j.getCompressor().compress(theirs(input, 1, 1), codecInputAndResult[0]);
        try (NdArray plain = ours(input, DType.FLOAT32, 'c', 1, 1);
                NdArray ours = nd.compress(plain, codecInputAndResult[0])) {
            assertEquals(result, ours.getDouble(0, 0));
            assertNotEquals(result, Nd4j.getCompressor().decompress(theirs).getDouble(0, 0));
        }
    }

    @ParameterizedTest
    @MethodSource("formatsAndTypes")
    void losslessCodecsGoBothWays(Serde serde, DType dtype) throws IOException {
        use(dtype);
        double[] values = new Random(1).doubles(600).toArray();
        INDArray plain = theirs(values, 20, 30);
        for (String codec : List.of("GZIP", "NOOP")) {
            try (NdArray read = serde.ndpressRead(serde.nd4jWrite(Nd4j.getCompressor().compress(plain, codec)));
                    NdArray source = ours(values, dtype, 'c', 20, 30); NdArray ours = nd.compress(source, codec)) {
                assertEquals(ours.descriptor().orElseThrow().codec(), read.descriptor().orElseThrow().codec());
                assertSameValues(plain, read);
                // Nd4j.read drops the element size, and without it ND4J's NOOP copies nothing.
                if (serde == Serde.BINARY || !codec.equals("NOOP")) {
                    assertSameValues(serde.nd4jRead(serde.ndpressWrite(ours)), source);
                }
            }
        }
    }

    @Test
    void theThresholdCodecGoesBothWays() throws IOException {
        double[] values = new Random(1).doubles(600, -0.002, 0.002).toArray();
        INDArray theirs = Nd4j.getCompressor().compress(theirs(values, 20, 30), "THRESHOLD");
        INDArray decoded = Nd4j.getCompressor().decompress(theirs);
        try (NdArray read = Serde.STREAM.ndpressRead(Serde.STREAM.nd4jWrite(theirs));
                NdArray plain = ours(values, DType.FLOAT32, 'c', 20, 30);
                NdArray ours = nd.compress(plain, "THRESHOLD")) {
            assertSameValues(decoded, read);
            assertSameValues(decoded, ours);
            assertSameValues(Serde.STREAM.nd4jRead(Serde.STREAM.ndpressWrite(ours)), ours);
        }
    }

    @Test
    void aGradientMessageIsReadThoughItHasItsSourcesShape() throws IOException {
        INDArray message = Nd4j.getExecutioner().thresholdEncode(theirs(new double[] {1, 0, 0, -2, 0}, 1, 5), 0.5);
        try (NdArray read = Serde.STREAM.ndpressRead(Serde.STREAM.nd4jWrite(message));
                NdArray target = nd.zeros(DType.FLOAT32, 5)) {
            nd.gradients().addMessage(read, target);
            assertArrayEquals(new float[] {0.5f, 0, 0, -0.5f, 0}, target.toFloatArray());
        }
    }

    @Test
    void halfFloatsAreReadAsFloats() throws IOException {
        try (NdArray ours = ours(new double[] {1, -3.7, 0.1, 65504}, DType.FLOAT16, 'c', 2, 2)) {
            assertSameValues(Serde.STREAM.nd4jRead(Serde.STREAM.ndpressWrite(ours)), ours);
        }
    }

    /** The plug-in's tests open these files in today's ND4J. */
    @ParameterizedTest
    @MethodSource("lossy")
    @EnabledIfSystemProperty(named = "nd4j.era", matches = "a", disabledReason = "the files are those of 0.9.1")
    void theKeptFilesAreWhatNd4jWrites(String codec) throws IOException {
        INDArray small = Nd4j.getCompressor().compress(theirs(new double[] {1, -3.7, 0.1, 15.5, 0, 2.5}, 2, 3), codec);
        try (InputStream kept = getClass().getResourceAsStream("/nd4j-0.9.1/" + codec + ".bin")) {
            assertArrayEquals(Serde.STREAM.nd4jWrite(small), kept.readAllBytes());
        }
    }

    /** Every magnitude that ND4J's encoder is sound for: random ones, and halves of a step, where rounding shows. */
    private static double[] valuesFor(String codec) {
        int lowest = codec.equals("FLOAT8") ? -14 : -30;
        int highest = codec.equals("FLOAT8") ? 3 : 20;
        int steps = codec.equals("FLOAT8") ? 32 : 2048;
        Random random = new Random(1);
        return IntStream.range(0, 4000).mapToDouble(i -> {
            double fraction = i % 2 == 0 ? random.nextDouble() : (double) random.nextInt(steps) / steps;
            double magnitude = Math.scalb(1 + fraction, lowest + random.nextInt(highest - lowest + 1));
            return random.nextBoolean() ? magnitude : -magnitude;
        }).toArray();
    }

    /** The old release has one float type for the whole program. */
    private static void use(DType dtype) {
        Nd4j.setDataType(dtype == DType.FLOAT32 ? DataBuffer.Type.FLOAT : DataBuffer.Type.DOUBLE);
    }

    private static INDArray theirs(double[] values, int... shape) {
        return Nd4j.create(values, shape, 'c');
    }

    private NdArray ours(double[] values, DType dtype, char order, int... shape) {
        try (NdArray wide = nd.array(values, IntStream.of(shape).asLongStream().toArray());
                NdArray converted = wide.convert(dtype)) {
            return converted.duplicate(order == 'c' ? Order.C : Order.F);
        }
    }

    private static void assertSameValues(INDArray theirs, NdArray ours) {
        assertEquals(Arrays.toString(theirs.shape()), Arrays.toString(ours.shape()));
        assertArrayEquals(theirs.dup('c').data().asDouble(), ours.toDoubleArray());
    }
}
