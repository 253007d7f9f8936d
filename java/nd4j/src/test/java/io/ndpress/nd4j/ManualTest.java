package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The examples of docs/from-nd4j.md. */
class ManualTest {
    @Test
    void theExamplesRun(@TempDir Path folder) throws IOException {
        INDArray weights = Nd4j.randn(DataType.FLOAT, 512, 768);
        INDArray small = Nd4j.getCompressor().compress(weights, "EXACT");  // lossless
        INDArray back = Nd4j.getCompressor().decompress(small);

        Nd4j.getCompressor().getCompressor("BOUNDED").configure(0.001);  // its first option, abs_error
        INDArray smaller = Nd4j.getCompressor().compress(weights, "BOUNDED");

        Nd4jArrays.write(weights, folder.resolve("weights.ndp"));
        INDArray loaded = Nd4jArrays.read(folder.resolve("weights.ndp"));

        try (TensorWriter writer = Ndpress.shared().writer().open(folder.resolve("model.safetensors"));
                NdArray shared = Nd4jArrays.wrap(weights)) {
            writer.write("layer.weight", shared);
            writer.finish();
        }

        assertSameBits(weights, back);
        assertSameBits(weights, loaded);
        assertSameBits(weights, Nd4jArrays.read(folder.resolve("model.safetensors")));
        assertTrue(Samples.payload(smaller).length < Samples.payload(small).length / 2);
    }

    @Test
    void thePageShowsTheExamplesThatRun() throws IOException {
        String source = Files.readString(Path.of("src/test/java/io/ndpress/nd4j/ManualTest.java"));
        String page = Files.readString(Path.of("../../docs/from-nd4j.md"));
        String[] examples = Pattern.compile("(?s)```java\n(.*?)```").matcher(page).results()
                .map(match -> match.group(1).replaceAll("(?m)^(?=.)", " ".repeat(8))).toArray(String[]::new);
        assertEquals(2, examples.length);
        for (String example : examples) {
            assertTrue(source.contains(example), example);
        }
    }
}
