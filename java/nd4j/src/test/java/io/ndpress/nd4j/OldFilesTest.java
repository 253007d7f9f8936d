package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** What ND4J 0.9.1 wrote of {@code [[1, -3.7, 0.1], [15.5, 0, 2.5]]} under each lossy codec opens in today's ND4J. */
class OldFilesTest {
    @ParameterizedTest
    @CsvSource({
        "FLOAT16, 1 -3.69921875 0.0999755859375 15.5 0 2.5",
        "FLOAT8, 1 -3.75 0.09375 15.5 0 2.5",
        "INT8, 1 -3 0 15 0 2",
        "UINT8, 1 0 0 15 0 2",
        "INT16, 1 -3 0 15 0 2"
    })
    void anOldFileOpensCompressedAndComputes(String codec, String values) throws IOException, URISyntaxException {
        double[] parsed = Arrays.stream(values.split(" ")).mapToDouble(Double::parseDouble).toArray();
        INDArray expected = Nd4j.createFromArray(parsed).castTo(DataType.FLOAT).reshape(2, 3);
        INDArray small = Nd4jArrays.read(oldFile(codec));
        assertTrue(small.isCompressed());
        assertSameBits(expected, Nd4j.getCompressor().decompress(small));
        assertSameBits(expected.mul(2), small.muli(2));
    }

    @Test
    void nd4jReadTakesAnOldFileOnlyOnceItIsRewritten(@TempDir Path folder) throws IOException, URISyntaxException {
        byte[] old = Files.readAllBytes(oldFile("FLOAT16"));
        assertThrows(RuntimeException.class, () -> Serde.STREAM.nd4jRead(old));
        INDArray small = Nd4jArrays.read(oldFile("FLOAT16"));
        Nd4jArrays.write(small, folder.resolve("new.bin"));
        INDArray back = Nd4j.readBinary(folder.resolve("new.bin").toFile());
        assertTrue(back.isCompressed());
        assertSameBits(Nd4j.getCompressor().decompress(small), Nd4j.getCompressor().decompress(back));
    }

    private static Path oldFile(String codec) throws URISyntaxException {
        return Path.of(OldFilesTest.class.getResource("/nd4j-0.9.1/" + codec + ".bin").toURI());
    }
}
