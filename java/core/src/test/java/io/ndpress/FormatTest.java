package io.ndpress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each format through the reader and the writer, against bytes that Java makes or that ND4J and NumPy wrote. */
class FormatTest extends Fixture {
    @TempDir
    Path folder;

    private final NdArray matrix = nd.array(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);

    @Test
    void everyWritableFormatGoesThroughEveryKindOfInput() throws IOException {
        List<String> tested = new ArrayList<>();
        for (Format format : Format.all()) {
            if (!format.isWritable()) {
                assertThrows(NdpressException.Unsupported.class,
                        () -> nd.writer().set("format", format.name()).open(new ByteArrayOutputStream()));
                continue;
            }
            String name = Map.of("dataset", "features", "dl4j", "coefficients").getOrDefault(format.name(), "array");
            Path path = folder.resolve(format.name());
            ByteArrayOutputStream stream = new ByteArrayOutputStream();
            TensorWriter.Builder output = nd.writer().set("format", format.name());
            for (TensorWriter writer : List.of(output.open(path), output.open(stream))) {
                try (writer) {
                    if (format.name().equals("dl4j")) {
                        writer.setMetadata("configuration.json", "{}");
                    }
                    writer.write(name, matrix);
                    writer.finish();
                }
            }
            byte[] bytes = stream.toByteArray();
            assertArrayEquals(Files.readAllBytes(path), bytes, format.name());

            TensorReader.Builder input = nd.reader().set("format", format.name());
            try (SeekableByteChannel channel = Files.newByteChannel(path)) {
                for (TensorReader reader : List.of(input.open(path), input.open(bytes), input.open(channel),
                        input.open(Memory.of(direct(bytes.length).put(bytes).flip())),
                        input.open(new ByteArrayInputStream(bytes)))) {
                    try (reader) {
                        assertEquals(format.name(), reader.format());
                        assertEquals("[" + name + ": FLOAT32[2, 3]]", reader.tensors().toString());
                        assertTrue(matrix.equalsWithin(reader.read(name), 0), format.name());
                    }
                }
            }
            tested.add(format.name());
        }
        assertTrue(tested.containsAll(List.of("ndp", "safetensors", "npy", "npz", "nd4j", "binaryserde", "samediff")));
    }

    @Test
    void anNd4jStreamIsWhatJavasDataOutputWrites() throws IOException {
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(expected);
        out.writeUTF("MIXED_DATA_TYPES");
        out.writeLong(8);
        out.writeUTF("LONG");
        for (long word : longs(2, 2, 3, 3, 1, 8192, 1, 'c')) {
            out.writeLong(word);
        }
        out.writeUTF("MIXED_DATA_TYPES");
        out.writeLong(6);
        out.writeUTF("FLOAT");
        for (float value : matrix.toFloatArray()) {
            out.writeFloat(value);
        }
        try (TensorWriter writer = nd.writer().open(folder.resolve("a.bin"))) {
            writer.write("array", matrix);
            writer.finish();
        }
        assertArrayEquals(expected.toByteArray(), Files.readAllBytes(folder.resolve("a.bin")));
    }

    @Test
    void aSafetensorsFileIsDescribed() throws IOException {
        byte[] header = ("{\"__metadata__\":{\"by\":\"\u00e9\"},"
                + "\"w\":{\"dtype\":\"BF16\",\"shape\":[1,2],\"data_offsets\":[0,4]},"
                + "\"q\":{\"dtype\":\"F4\",\"shape\":[2],\"data_offsets\":[4,5]}}").getBytes(UTF_8);
        ByteBuffer file = direct(header.length + 13).putLong(header.length).put(header);
        file.putShort((short) 0x3f80).putShort((short) 0xc040).put((byte) 0x21).flip();
        try (TensorReader reader = nd.reader().open(Memory.of(file))) {
            assertEquals(Map.of("by", "\u00e9"), reader.metadata());
            TensorInfo w = reader.tensor("w");
            assertEquals(List.of(DType.BFLOAT16, Order.C, 2L, 4L, 4L, Optional.empty(), true), List.of(
                    w.dtype(), w.order(), w.count(), w.byteLength(), w.storedLength(), w.codec(), w.isLossless()));
            // As in ND4J, both strides of a row vector are 1.
            assertArrayEquals(longs(1, 1), w.strides());
            assertArrayEquals(new float[] {1, -3}, reader.read("w").toFloatArray());
            assertEquals(Optional.of("safetensors:F4"), reader.tensor("q").typeText());
            assertArrayEquals(new byte[] {0x21}, reader.read("q").toByteArray());
            assertFails(NdpressException.NotFound.class, "\"v\"", () -> reader.read("v"));
        }
    }

    @Test
    void javasOwnZipOpensAnNpz() throws IOException {
        Path path = folder.resolve("a.npz");
        try (TensorWriter writer = nd.writer().set("deflate", "true").open(path)) {
            writer.write("w", matrix);
            assertFails(NdpressException.Unsupported.class, "half", () -> writer.write("half", nd.zeros(DType.BFLOAT16)));
            writer.finish();
        }
        try (ZipFile zip = new ZipFile(path.toFile())) {
            assertEquals(ZipEntry.DEFLATED, zip.getEntry("w.npy").getMethod());
            byte[] npy = zip.getInputStream(zip.getEntry("w.npy")).readAllBytes();
            assertTrue(new String(npy, StandardCharsets.ISO_8859_1).contains("'<f4'"));
            assertEquals(matrix.asByteBuffer(), ByteBuffer.wrap(npy, npy.length - 24, 24));
        }
    }

    /** The corpus's {@code expected.json} has the SHA-256 of each tensor's values, by an independent reader. */
    @ParameterizedTest
    @CsvSource({
        "nd4j/GravesLSTMCharModelingExample_Output_100a.bin, nd4j",
        "dl4j/CustomLayerExample_100b4_half.bin, dl4j",
        "dataset/mnist-train-0.bin, dataset",
        "samediff/sd_MLPMoonSD_Model_RANDOM_INIT_UNTRAINED.zip, samediff",
        "numpy/rank3.npy, npy",
        "numpy/int16.npz, npz",
    })
    void realFilesAreRead(String file, String format) throws Exception {
        String expected = Files.readString(corpus("expected.json"));
        int at = expected.indexOf('"' + file + '"');
        Matcher digests = Pattern.compile("\"sha256\": ?\"(\\w+)\"").matcher(expected).region(at, expected.length());
        try (TensorReader reader = nd.reader().open(corpus(file))) {
            assertEquals(format, reader.format());
            assertFalse(reader.tensors().isEmpty());
            for (TensorInfo tensor : reader.tensors()) {
                byte[] values = new byte[(int) tensor.byteLength()];
                reader.readInto(tensor.name(), Memory.of(values), Order.C);
                assertTrue(digests.find());
                assertEquals(new BigInteger(digests.group(1), 16),
                        new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(values)), tensor.name());
            }
        }
    }
}
