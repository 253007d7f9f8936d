package io.ndpress.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorFiles;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecompressTest {
    private final Ndpress nd = Ndpress.shared();
    private Path input;
    private Path output;

    @BeforeEach
    void makeFolders(@TempDir Path folder) throws IOException {
        input = Files.createDirectory(folder.resolve("in put"));
        output = folder.resolve("output");
    }

    private static List<String> run(Path input, Path output, String... codec) throws Exception {
        List<String> arguments = new ArrayList<>(List.of(input.toString(), output.toString()));
        arguments.addAll(List.of(codec));
        return Recompress.run(Cluster.spark(), arguments);
    }

    private void write(String name, NdArray array) throws IOException {
        Files.createDirectories(input.resolve(name).getParent());
        try (TensorWriter writer = nd.writer().open(input.resolve(name))) {
            writer.write("array", array);
            writer.finish();
        }
    }

    private static List<String> files(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(Files::isRegularFile).map(path -> folder.relativize(path).toString())
                    .sorted().collect(Collectors.toList());
        }
    }

    private void assertRestores(Path originals, Path archives) throws IOException {
        List<String> names = files(originals);
        Stream<String> expected = Stream.concat(Stream.of("_SUCCESS"), names.stream().map(name -> name + ".ndp"));
        assertEquals(expected.sorted().collect(Collectors.toList()), files(archives));
        for (String name : names) {
            ByteArrayOutputStream restored = new ByteArrayOutputStream();
            try (TensorReader archive = nd.reader().open(archives.resolve(name + ".ndp"))) {
                TensorFiles.decompress(archive, nd.writer(), restored);
            }
            assertArrayEquals(Files.readAllBytes(originals.resolve(name)), restored.toByteArray(), name);
        }
    }

    @Test
    void aFolderComesBackByteForByteEvenFromASecondRound() throws Exception {
        write("model.safetensors", Samples.array(1));
        write("deep/12:30/epoch:1 100%.npy", Samples.array(2));
        Files.writeString(input.resolve("config.json"), "{}");
        Files.createFile(input.resolve("empty"));
        List<String> lines = run(input, output);
        assertEquals(List.of(true, false, true, false),
                lines.stream().map(line -> line.contains("kept as bytes")).collect(Collectors.toList()));
        assertTrue(Files.size(output.resolve("model.safetensors.ndp")) < Samples.MOST_BYTES);
        assertRestores(input, output);

        run(output, output.resolveSibling("again"));
        assertRestores(input, output.resolveSibling("again"));
    }

    @Test
    void aLossyCodecTakesItsOptionsAndSaysWhatItLost() throws Exception {
        write("a.ndp", Samples.array(1));
        write("b.npy", Samples.array(1));
        for (String line : run(input, output, "BOUNDED", "abs_error=0.001")) {
            assertTrue(line.contains("lossy"), line);
        }
        for (String name : List.of("a.ndp", "b.npy.ndp")) {
            try (TensorReader reader = nd.reader().open(output.resolve(name))) {
                assertEquals("BOUNDED", reader.tensor("array").codec().orElseThrow());
                assertArrayEquals(Samples.values(1), reader.read("array").toFloatArray(), 0.001f);
            }
        }
    }

    @Test
    void realFilesComeBack() throws Exception {
        String corpus = System.getenv().getOrDefault("NDPRESS_CORPUS", "");
        if (corpus.isEmpty()) {
            System.err.println("skipped: NDPRESS_CORPUS is not set, so no real files go through Spark");
            Assumptions.abort();
        }
        Path real = Path.of(corpus, "nd4j");
        assertFalse(String.join("\n", run(real, output)).contains("kept as bytes"));
        assertRestores(real, output);
    }

    @Test
    void aDamagedArchiveIsKeptAsBytes() throws Exception {
        write("broken.bin.ndp", Samples.array(1));
        byte[] bytes = Files.readAllBytes(input.resolve("broken.bin.ndp"));
        bytes[bytes.length / 2] ^= 1;
        Files.delete(input.resolve("broken.bin.ndp"));
        Files.write(input.resolve("broken"), bytes);
        assertTrue(run(input, output).get(0).contains("kept as bytes"));
        assertRestores(input, output);
    }

    @Test
    void aRunThatFailedIsTakenUpWithWhatHasChangedSince() throws Exception {
        write("a.npy", Samples.array(1));
        write("b.npy", Samples.array(1));
        Files.writeString(input.resolve("c.txt"), "text");
        // Hadoop refuses to read a file that disagrees with its checksum file.
        Files.write(input.resolve(".c.txt.crc"), new byte[] {'c', 'r', 'c', 0, 0, 0, 2, 0, 1, 2, 3, 4});
        assertFails("c.txt", input, output);
        assertFalse(Files.exists(output.resolve("_SUCCESS")));
        // The job ends at the failure, while other tasks may still run.
        while (!Files.exists(output.resolve("a.npy.ndp")) || !Files.exists(output.resolve("b.npy.ndp"))) {
            assertFails("c.txt", input, output);
        }

        Files.delete(input.resolve(".c.txt.crc"));
        write("b.npy", nd.array(new float[] {2}));
        assertEquals(List.of(true, false, false),
                run(input, output).stream().map(line -> line.contains("earlier")).collect(Collectors.toList()));
        assertRestores(input, output);
        assertFails("exists", input, output);
    }

    @Test
    void mistakesAreRefusedBeforeAnythingIsWritten() throws Exception {
        write("a.npy", nd.array(new float[] {1}));
        assertFails("SPLENDID", input, output, "SPLENDID");
        assertFails("KEY=VALUE", input, output, "BOUNDED", "0.001");
        assertFails("abs_error", input, output, "BOUNDED");
        assertFails("exists", input, input);
        assertFails("not a folder", input.resolve("a.npy"), output);
        write("a.npy.ndp", nd.array(new float[] {1}));
        assertFails("would both become", input, output);
        assertFalse(Files.exists(output));
    }

    private static void assertFails(String part, Path input, Path output, String... codec) throws Exception {
        // Outside the assertion, which would catch a skip.
        Cluster.spark();
        Exception failure = assertThrows(Exception.class, () -> run(input, output, codec));
        assertTrue(failure.getMessage().contains(part), failure.getMessage());
    }
}
