package io.ndpress.bench;

import io.ndpress.Ndpress;
import io.ndpress.nd4j.Nd4jArrays;
import java.io.IOException;
import java.nio.file.Path;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The calls of {@code Nd4j.getCompressor()} on one thread, with the making and closing of each result. */
@State(Scope.Benchmark)
public class CompressorBenchmark {
    /** A file with one tensor. */
    @Param("")
    public String tensor;

    /** GZIP is ND4J's own. */
    @Param({"EXACT", "GZIP"})
    public String codec;

    private INDArray plain;
    private INDArray small;

    @Setup
    public void load() throws IOException {
        Ndpress.shared().set("threads", "1");
        plain = Nd4jArrays.read(Path.of(tensor));
        small = Nd4j.getCompressor().compress(plain, codec);
    }

    @Benchmark
    public void compress() {
        // Closing the array would leave its payload to the garbage collector.
        Nd4j.getCompressor().compress(plain, codec).data().pointer().close();
    }

    @Benchmark
    public void decompress() {
        Nd4j.getCompressor().decompress(small).close();
    }
}
