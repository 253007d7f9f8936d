package io.ndpress;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TensorFilesTest extends Fixture {
    @TempDir
    Path folder;

    private Path model;
    private Path archive;

    @BeforeEach
    void writeModel() throws IOException {
        model = Files.createDirectory(folder.resolve("model")).resolve("w.safetensors");
        archive = folder.resolve("model.ndp");
        try (TensorWriter writer = nd.writer().open(model)) {
            writer.setMetadata("format", "pt");
            writer.write("weight", nd.array(weights(10_000), 100, 100));
            writer.write("bias", nd.array(new float[] {0.5f, 200}));
            writer.finish();
        }
    }

    @Test
    void aFolderComesBackByteForByte() throws IOException {
        Files.writeString(model.resolveSibling("config.json"), "{}");
        Files.write(model.resolveSibling("broken.npy"), "\u0093NUMPY\1\0\77\0".getBytes(ISO_8859_1));
        try (TensorReader input = nd.reader().open(model.getParent()); TensorWriter output = nd.writer().open(archive)) {
            assertEquals("folder", input.format());
            assertTrue(input.warnings().get(0).contains("broken.npy"));
            TensorFiles.Report report = TensorFiles.compress(input, output);
            assertEquals(List.of(Files.size(model) + 12, Files.size(archive)),
                    List.of(report.inputLength(), report.outputLength()));
            assertTrue(report.outputLength() < report.inputLength());
        }
        Path restored = folder.resolve("restored");
        try (TensorReader input = nd.reader().open(archive)) {
            assertEquals("w.safetensors/bias", input.tensor("bias").fullName());
            MemberInfo config = input.members().get(1);
            assertEquals(List.of("config.json", Optional.of("bytes"), 2L),
                    List.of(config.path(), config.format(), config.sourceLength()));
            assertEquals(2, TensorFiles.verify(input).tensors().size());
            TensorFiles.decompress(input, nd.writer(), restored);
        }
        assertEquals(list(model.getParent()), list(restored));
        assertArrayEquals(Files.readAllBytes(model), Files.readAllBytes(restored.resolve("w.safetensors")));
    }

    @Test
    void aLossyCodecTakesOnlyTheChosenTensors() throws IOException {
        try (TensorReader input = nd.reader().open(model); TensorWriter output = nd.writer().open(archive)) {
            Loss loss = TensorFiles.compress(input, output, it -> it.count() == 2 ? nd.codec("INT8") : null).loss();
            assertEquals(List.of(73.0, 1L), List.of(loss.maxAbsError(), loss.clamped()));
        }
        ByteArrayOutputStream restored = new ByteArrayOutputStream();
        try (TensorReader input = nd.reader().open(archive)) {
            TensorFiles.decompress(input, nd.writer(), restored);
        }
        try (TensorReader reader = nd.reader().open(restored.toByteArray())) {
            assertEquals("safetensors", reader.format());
            assertArrayEquals(new float[] {0, 127}, reader.read("bias").toFloatArray());
            assertArrayEquals(weights(10_000), reader.read("weight").toFloatArray());
        }
    }

    @Test
    void convertingPicksTensorsAndSaysWhatItDrops() throws IOException {
        Path npy = folder.resolve("bias.npy");
        try (TensorReader input = nd.reader().open(model); TensorWriter output = nd.writer().open(npy)) {
            TensorFiles.Report report = TensorFiles.convert(input, output, it -> it.name().equals("bias"), it -> null);
            assertTrue(report.warnings().get(0).contains("\"format\""), report.warnings().toString());
        }
        try (TensorReader reader = nd.reader().open(npy)) {
            assertArrayEquals(new float[] {0.5f, 200}, reader.read("array").toFloatArray());
        }
    }

    @Test
    void damageIsFoundAndNamed() throws IOException {
        try (TensorReader input = nd.reader().open(model); TensorWriter output = nd.writer().open(archive)) {
            TensorFiles.convert(input, output);
        }
        byte[] bytes = Files.readAllBytes(archive);
        bytes[bytes.length / 2] ^= 1;
        try (TensorReader input = nd.reader().open(bytes)) {
            assertFails(NdpressException.Corrupt.class, "weight", () -> TensorFiles.verify(input));
        }
        try (TensorReader input = nd.reader().set("salvage", "true").open(bytes)) {
            TensorFiles.Report report = TensorFiles.decompress(input, nd.writer(), folder.resolve("left.npz"));
            assertEquals(Optional.of("weight"), report.damage().get(0).tensor());
        }
    }
}
