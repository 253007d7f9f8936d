package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.Codec;
import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.NdpressException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.BasicNDArrayCompressor;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.compression.NDArrayCompressor;
import org.nd4j.linalg.factory.Nd4j;

/** The plug-in's own promises, through {@code Nd4j.getCompressor()}. */
class CompressorTest {
    private static final Set<String> LEFT_TO_ND4J = Set.of("GZIP", "NOOP", "THRESHOLD");

    private final BasicNDArrayCompressor compressor = Nd4j.getCompressor();

    /** From the library, so that a new codec without a provider fails. */
    static Stream<String> codecs() {
        return Ndpress.shared().codecs().stream().map(Codec::name).filter(name -> !LEFT_TO_ND4J.contains(name));
    }

    static INDArray compress(INDArray array, String codec) {
        Nd4j.getCompressor().getCompressor("BOUNDED").configure("abs_error", 0.01);
        return Nd4j.getCompressor().compress(array, codec);
    }

    @Test
    void nd4jKeepsItsOwnCodecs() {
        LEFT_TO_ND4J.forEach(name -> assertEquals("org.nd4j",
                compressor.getCompressor(name).getClass().getName().substring(0, 8), name));
    }

    @Test
    void providersAreMadeWithoutNdpressOrNd4jStarting() throws Exception {
        URL[] jars = {locationOf(NdpressCompressor.class)};
        ClassLoader barrier = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (name.startsWith("io.ndpress.") || name.equals(Nd4j.class.getName())) {
                    throw new ClassNotFoundException(name);
                }
                return CompressorTest.class.getClassLoader().loadClass(name);
            }
        };
        try (URLClassLoader loader = new URLClassLoader(jars, barrier)) {
            assertTrue(ServiceLoader.load(NDArrayCompressor.class, loader).stream()
                    .map(provider -> provider.get().getDescriptor()).sorted().anyMatch("EXACT"::equals));
        }
    }

    @Test
    void theDefaultCodecIsLossyFloat16() {
        INDArray small = compressor.compress(Nd4j.createFromArray(0.1f, 2049f));
        assertEquals("FLOAT16", Samples.descriptor(small).getCompressionAlgorithm());
        assertArrayEquals(new float[] {0.099975586f, 2048}, compressor.decompress(small).toFloatVector());
    }

    @ParameterizedTest
    @MethodSource("codecs")
    void everyCodecGivesTheLibrarysValuesAndAFullDescriptor(String name) {
        INDArray source = Samples.weights(4, 40);
        INDArray small = compress(source, name);
        Codec codec = Ndpress.shared().codec(name);
        try (NdArray plain = Ndpress.shared().array(source.data().asFloat(), 4, 40);
                NdArray expected = (name.equals("BOUNDED") ? codec.with("abs_error", "0.01") : codec).compress(plain)) {
            assertSameBits(compressor.decompress(small), expected);
        }
        CompressionDescriptor descriptor = Samples.descriptor(small);
        CompressionType kind = codec.isLossless() ? CompressionType.LOSSLESS : CompressionType.LOSSY;
        assertEquals(kind, compressor.getCompressor(name).getCompressionType());
        assertEquals(List.of(kind, DataType.FLOAT, 4L, 160L, 640L), List.of(
                descriptor.getCompressionType(), descriptor.getOriginalDataType(), descriptor.getOriginalElementSize(),
                descriptor.getNumberOfElements(), descriptor.getOriginalLength()));
        BytePointer pointer = assertInstanceOf(BytePointer.class, small.data().pointer());
        assertEquals(descriptor.getCompressedLength(), pointer.capacity());
    }

    @ParameterizedTest
    @MethodSource(Samples.TYPES)
    void exactKeepsEveryTypeOrderAndView(DType dtype) {
        for (INDArray source : ConversionTest.layouts(dtype)) {
            INDArray back = compressor.decompress(compressor.compress(source, "exact"));
            assertSameBits(source, back);
            assertEquals(source.ordering(), back.ordering());
        }
    }

    @Test
    void exactKeepsThePayloadOfANan() {
        INDArray source = Nd4j.createFromArray(Float.intBitsToFloat(0xFFC12345), -0f, Float.MIN_VALUE);
        assertSameBits(source, compressor.decompress(compressor.compress(source, "EXACT")));
    }

    @Test
    void emptyArraysSurviveOrAreRefused() {
        INDArray back = compressor.decompress(compressor.compress(Nd4j.create(DataType.FLOAT, 3, 0, 2), "FLOAT16"));
        assertTrue(back.isEmpty());
        assertArrayEquals(new long[] {3, 0, 2}, back.shape());
        assertThrows(IllegalArgumentException.class, () -> compressor.compress(Nd4j.empty(), "EXACT"));
    }

    @Test
    void inPlaceKeepsPermutedStrides() {
        INDArray array = Samples.weights(2, 3, 4).permutei(2, 0, 1);
        compressor.compressi(array, "EXACT");
        assertSameBits(Samples.weights(2, 3, 4).permute(2, 0, 1), compressor.decompress(array));
        compressor.decompressi(array);
        assertSameBits(Samples.weights(2, 3, 4).permute(2, 0, 1), array);
    }

    @Test
    void rawValuesAreTakenAsAlreadyInTheirOrder() {
        NDArrayCompressor exact = compressor.getCompressor("EXACT");
        double[] values = {1, 2, 3, 4, 5, 6};
        INDArray back = exact.decompress(exact.compress(values, new int[] {2, 3}, 'f'));
        assertSameBits(Nd4j.createFromArray(new double[][] {{1, 3, 5}, {2, 4, 6}}), back);
        assertThrows(IllegalArgumentException.class, () -> exact.compress(values, new int[] {2, 2}, 'c'));
    }

    @Test
    void aBufferIsConvertedToTheTypeAskedFor() {
        DataBuffer small = compressor.compress(Nd4j.createBuffer(new float[] {1.5f, -2}), "EXACT");
        DataBuffer back = compressor.decompress(small, DataType.DOUBLE);
        assertEquals(DataType.DOUBLE, back.dataType());
        assertArrayEquals(new double[] {1.5, -2}, back.asDouble());
    }

    @Test
    void aLoneNumberSetsTheFirstOptionAsInNd4j() {
        NDArrayCompressor bounded = compressor.getCompressor("BOUNDED");
        INDArray source = Samples.weights(1000);
        for (Object option : new Object[] {0.25f, Map.of("abs_error", 0.25)}) {
            bounded.configure(0.001);
            bounded.configure(option);
            double worst = compressor.decompress(bounded.compress(source)).sub(source).amaxNumber().doubleValue();
            assertEquals(0.2, worst, 0.05);
        }
        compressor.getCompressor("FLOAT16").configure(0.25);
        assertEquals(2000, compressor.compress(source, "FLOAT16").data().pointer().capacity());
    }

    @Test
    void largeArraysInNdpressesMemoryWorkLikeNd4jsOwn() {
        for (DataType type : new DataType[] {DataType.FLOAT16, DataType.BFLOAT16, DataType.FLOAT, DataType.DOUBLE}) {
            INDArray source = Nd4j.rand(DataType.FLOAT, 2100, 1000).castTo(type).dup(type.width() == 2 ? 'c' : 'f');
            INDArray small = compressor.compress(source, "EXACT");
            assertEquals(Payloads.descriptor(small.data()).getCompressedLength(), small.data().pointer().capacity());
            INDArray back = compressor.decompress(small);
            assertEquals(source, back);
            assertEquals(source.getDouble(2099, 999), back.getDouble(2099, 999));

            INDArray row = compressor.decompress(small).getRow(7);
            System.gc();
            assertEquals(source.getRow(7).add(1), row.addi(1));

            Pointer memory = back.data().pointer();
            // JavaCPP counts from 0 while memory is waiting to be freed, and gives -1 once it is.
            assertEquals(0, memory.referenceCount());
            back.close();
            assertEquals(-1, memory.referenceCount());
        }
    }

    @Test
    void aRefusedOptionLeavesTheOthers() {
        NDArrayCompressor bounded = compressor.getCompressor("BOUNDED");
        bounded.configure("abs_error", 0.25);
        assertThrows(IllegalArgumentException.class, () -> bounded.configure("abs_error"));
        assertThrows(NdpressException.NotFound.class, () -> bounded.configure("tolerance", 1));
        INDArray source = Samples.weights(1000);
        double worst = compressor.decompress(bounded.compress(source)).sub(source).amaxNumber().doubleValue();
        assertEquals(0.2, worst, 0.05);
    }

    @Test
    void refusedArraysStayAsTheyWere() {
        INDArray integers = Samples.theirs(DType.INT32, 'c', 4, 3);
        assertThrows(NdpressException.Unsupported.class, () -> compressor.compressi(integers, "FLOAT16"));
        assertThrows(UnsupportedOperationException.class, () -> compressor.compressi(integers.getRow(1), "EXACT"));
        assertFalse(integers.isCompressed());
        assertSameBits(Samples.theirs(DType.INT32, 'c', 4, 3), integers);
        INDArray small = compressor.compress(integers, "EXACT");
        assertThrows(IllegalStateException.class, () -> compressor.compress(small, "EXACT"));
        assertThrows(IllegalStateException.class, () -> compressor.compressi(small, "EXACT"));
        assertThrows(IllegalArgumentException.class, () -> compressor.compress(Nd4j.create("text"), "EXACT"));
    }

    @Test
    void aClosedArrayIsRefused() {
        INDArray plain = Samples.weights(4, 3);
        INDArray row = plain.getRow(1);
        INDArray small = compressor.compress(plain, "EXACT");
        plain.close();
        small.close();
        assertThrows(IllegalStateException.class, () -> compressor.compress(plain, "EXACT"));
        assertThrows(IllegalStateException.class, () -> compressor.compress(row, "EXACT"));
        assertThrows(IllegalStateException.class, () -> compressor.decompress(small));
    }

    @Test
    void aFailedDecompressionLeavesTheArrayCompressed() {
        INDArray source = Samples.weights(500);
        INDArray small = compressor.compress(source, "EXACT");
        CompressionDescriptor descriptor = Samples.descriptor(small);
        long length = descriptor.getCompressedLength();
        descriptor.setCompressedLength(length - 1);
        assertThrows(NdpressException.Corrupt.class, () -> compressor.decompressi(small));
        descriptor.setCompressedLength(length + 1);
        assertThrows(IllegalArgumentException.class, () -> compressor.decompressi(small));
        assertTrue(small.isCompressed());
        descriptor.setCompressedLength(length);
        assertSameBits(source, compressor.decompress(small));
    }

    @Test
    void stridesThatLeaveThePayloadAreRefused() {
        DataBuffer small = compressor.compress(Samples.weights(6).data(), "FLOAT16");
        INDArray array = Nd4j.create(small, new long[] {2, 3}, new long[] {1000, 1}, 0, 'c', DataType.FLOAT);
        array.markAsCompressed(true);
        assertThrows(IllegalArgumentException.class, () -> compressor.decompressi(array));
    }

    @Test
    void resultsOutliveTheWorkspace() {
        WorkspaceConfiguration settings = WorkspaceConfiguration.builder().initialSize(1 << 20).build();
        INDArray source;
        INDArray small;
        INDArray back;
        try (MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace(settings, "scratch")) {
            source = Samples.weights(4, 40);
            assertNotEquals(0, workspace.getCurrentOffset());
            small = compressor.compress(source, "EXACT");
            back = compressor.decompress(small);
        }
        assertThrows(RuntimeException.class, () -> compressor.compress(source, "EXACT"));
        Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
        assertSameBits(Samples.weights(4, 40), back);
        assertSameBits(Samples.weights(4, 40), compressor.decompress(small));
    }

    @Test
    void threadsShareACompressor() {
        IntStream.range(1, 64).parallel().mapToObj(rows -> Samples.weights(rows, 33)).forEach(
                source -> assertSameBits(source, compressor.decompress(compressor.compress(source, "EXACT"))));
    }

    private static URL locationOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }
}
