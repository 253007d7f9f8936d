package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;

import com.google.flatbuffers.FlatBufferBuilder;
import io.ndpress.DType;
import io.ndpress.FlatMapper;
import io.ndpress.Graph;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.NdpressException;
import io.ndpress.Node;
import io.ndpress.Op;
import io.ndpress.Variable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** ndpress reads SameDiff's graphs, and SameDiff loads and runs those that ndpress rewrote or built. */
class GraphTest {
    private final Ndpress nd = Ndpress.shared();
    private final INDArray x = Nd4j.createFromArray(new float[][] {{1, 2}, {-3, 4}});

    @Test
    void aSavedGraphIsRead() throws IOException {
        try (Graph graph = nd.loadGraph(bytesOf(layer()));
                NdArray weights = graph.variable("w").array().orElseThrow()) {
            assertArrayEquals(new float[] {1, 0, -1, 2, 1, 0}, weights.toFloatArray());
            assertEquals(Variable.Type.VARIABLE, graph.variable("w").type());
            assertArrayEquals(new long[] {-1, 2}, graph.variable("x").shape().orElseThrow());
            assertEquals(List.of("x", "w"), graph.nodes().get(0).inputs());
            assertEquals(List.of("y"), graph.nodes().get(2).outputs());
            assertEquals("relu", graph.nodes().get(2).opName().orElseThrow());
        }
    }

    @Test
    void anEditedGraphRuns(@TempDir Path folder) throws IOException {
        assertArrayEquals(new float[] {6, 3, 0, 6, 5, 4}, run(layer(), "x", x, "y"));
        Path path = folder.resolve("edited.fb");
        try (Graph graph = nd.loadGraph(bytesOf(layer()));
                NdArray weights = graph.variable("w").array().orElseThrow();
                NdArray doubled = weights.apply(Op.MULTIPLY, 2);
                NdArray small = nd.compress(doubled, "EXACT")) {
            graph.replace("w", graph.variable("w").with("array", small)).renameVariable("x", "input");
            graph.add(Variable.output("z", DType.FLOAT32)).add(Node.of("z", "square").withInputs("y").withOutputs("z"));
            graph.save(path);
        }
        float[] z = run(SameDiff.load(path.toFile(), true), "input", x, "z");
        assertArrayEquals(new float[] {121, 25, 0, 121, 81, 49}, z);
    }

    @Test
    void aBuiltGraphRuns() throws IOException {
        try (Graph graph = nd.graph(); NdArray w = nd.array(new float[] {1, 0, -1, 2, 1, 0}, 2, 3);
                NdArray b = nd.array(new float[] {1, 1, 0}); NdArray three = nd.zeros(DType.FLOAT32)) {
            three.assign(3);
            graph.add(Variable.placeholder("x", DType.FLOAT32, -1, 2)).add(Variable.trainable("w", w));
            graph.add(Variable.constant("b", b));
            add(graph, Node.of("product", "mmul").withInputs("x", "w"));
            add(graph, Node.of("sum", "add").withInputs("product", "b"));
            add(graph, Node.of("size", "abs").withInputs("sum"));
            add(graph, Node.of("scaled", "mul_scalar").withInputs("size").with("scalar", three));
            add(graph, Node.of("y", "reduce_sum").withInputs("scaled").with("dimensions", new int[] {1}));
            assertArrayEquals(new float[] {30, 42}, run(load(graph), "x", x, "y"));
        }
    }

    @Test
    void aBuiltLoopRuns() throws IOException {
        try (Graph graph = nd.graph(); NdArray two = nd.zeros(DType.FLOAT32)) {
            two.assign(2);
            graph.add(Variable.placeholder("x", DType.FLOAT32)).add(Variable.output("large", DType.BOOL));
            graph.add(Variable.output("done", DType.FLOAT32)).add(Variable.output("again", DType.FLOAT32));
            add(graph, Node.of("first", "enter").withInputs("x").withProperty("frameName", "halving"));
            add(graph, Node.of("now", "merge").withInputs("first", "next"));
            graph.add(Node.of("test", "greaterthan_scalar").withInputs("now").with("scalar", two).withOutputs("large"));
            graph.add(Node.of("branch", "switch").withInputs("now", "large").withOutputs("done", "again"));
            add(graph, Node.of("half", "div_scalar").withInputs("again").with("scalar", two));
            add(graph, Node.of("next", "next_iteration").withInputs("half"));
            add(graph, Node.of("y", "exit").withInputs("done"));
            assertArrayEquals(new float[] {1.25f}, run(load(graph), "x", Nd4j.scalar(40f), "y"));
        }
    }

    /** ND4J would store the node's result in that variable. */
    @Test
    void aNodeMayNotHaveTheNameOfAVariableThatItDoesNotCompute() {
        try (Graph graph = nd.loadGraph(bytesOf(layer()))) {
            String last = graph.nodes().get(2).name();
            graph.renameVariable("y", "z");
            assertThrows(IllegalArgumentException.class, () -> graph.renameVariable("x", last));
            graph.add(Variable.output("q", DType.FLOAT32)).add(Node.of("w", "neg").withInputs("x").withOutputs("q"));
            assertThrows(IllegalArgumentException.class, graph::toBytes);
        }
    }

    @Test
    void aRewrittenConvolutionGivesTheSameBits() throws IOException {
        SameDiff sd = SameDiff.create();
        SDVariable image = sd.placeHolder("x", DataType.FLOAT, -1, 2, 6, 6);
        Conv2DConfig settings = Conv2DConfig.builder().kH(3).kW(3).sH(2).sW(1).build();
        SDVariable maps = sd.cnn().conv2d(image, sd.var("kernel", Samples.weights(3, 3, 2, 4)), settings);
        SDVariable[] halves = sd.split(sd.math().tanh(maps.div(8)).mean(true, 2, 3).reshape(-1, 4), 2, 1);
        sd.nn().softmax("y", halves[1].sub(halves[0]).castTo(DataType.DOUBLE), 1);
        Map<String, INDArray> inputs = Map.of("x", Samples.weights(3, 2, 6, 6));
        assertSameBits(sd.outputSingle(inputs, "y"), rewritten(sd).outputSingle(inputs, "y"));
    }

    @Test
    void aRewrittenLoopRuns() throws IOException {
        SameDiff sd = SameDiff.create();
        SDVariable[] start = {sd.placeHolder("x", DataType.FLOAT), sd.constant("total", 0f)};
        SDVariable[] end = sd.whileLoop(start, (graph, state) -> state[0].gt(0),
                (graph, state) -> new SDVariable[] {state[0].sub(1), state[1].add(state[0])});
        assertArrayEquals(new float[] {15}, run(rewritten(sd), "x", Nd4j.scalar(5f), end[1].name()));
    }

    @Test
    void trainingGoesOnAfterARewrite() throws IOException {
        SameDiff sd = layer();
        SDVariable label = sd.placeHolder("label", DataType.FLOAT, -1, 3);
        sd.setLossVariables(sd.math().square(sd.getVariable("y").sub(label)).mean("loss"));
        sd.setTrainingConfig(TrainingConfig.builder().updater(new Adam(0.1))
                .dataSetFeatureMapping("x").dataSetLabelMapping("label").build());
        DataSet batch = new DataSet(x, Samples.weights(2, 3));
        sd.fit(batch);
        SameDiff resumed = rewritten(sd);
        INDArray before = sd.getVariable("w").getArr().dup();
        sd.fit(batch);
        resumed.fit(batch);
        assertNotEquals(before, sd.getVariable("w").getArr());
        assertSameBits(sd.getVariable("w").getArr(), resumed.getVariable("w").getArr());
    }

    @Test
    void realGraphsLoadAlikeAfterARewrite() throws IOException {
        String corpus = System.getenv().getOrDefault("NDPRESS_CORPUS", "");
        if (corpus.isEmpty()) {
            System.err.println("skipped: NDPRESS_CORPUS is not set, so ND4J loads no real graphs");
            abort();
        }
        File[] files = Path.of(corpus, "samediff").toFile().listFiles();
        assertNotEquals(0, files.length);
        for (File file : files) {
            try (Graph graph = nd.loadGraph(file.toPath())) {
                byte[] savedAgain = bytesOf(load(graph));
                // This one's strings are in an early form that ND4J no longer understands, and ndpress converts.
                if (!file.getName().equals("scalar_float32.fb")) {
                    assertArrayEquals(bytesOf(SameDiff.fromFlatFile(file)), savedAgain, file.getName());
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource(Samples.TYPES)
    void arraysOfEveryTypeGoBothWays(DType dtype) {
        for (char order : new char[] {'c', 'f'}) {
            for (long[] shape : List.of(new long[] {}, new long[] {3, 5})) {
                INDArray theirs = Samples.theirs(dtype, order, shape);
                try (NdArray read = FlatMapper.arrayFromBytes(flat(theirs));
                        NdArray ours = Samples.ours(dtype, order, shape)) {
                    assertSameBits(theirs, read);
                    FlatArray written = FlatArray.getRootAsFlatArray(ByteBuffer.wrap(FlatMapper.arrayToBytes(ours)));
                    if (dtype == DType.UINT32 || dtype == DType.UINT64) {
                        // ND4J writes these types, but reads them from nobody.
                        assertThrows(UnsupportedOperationException.class, () -> Nd4j.createFromFlatArray(written));
                        FlatArray expected = FlatArray.getRootAsFlatArray(ByteBuffer.wrap(flat(theirs)));
                        assertEquals(expected.bufferAsByteBuffer(), written.bufferAsByteBuffer());
                    } else {
                        assertSameBits(theirs, Nd4j.createFromFlatArray(written));
                    }
                }
            }
        }
    }

    @Test
    void stringsAndEmptyArraysSurviveARewrite() throws IOException {
        SameDiff sd = SameDiff.create();
        sd.constant("words", Nd4j.create("one", "", "three"));
        sd.constant("none", Nd4j.create(DataType.INT32, 3, 0));
        try (Graph graph = nd.loadGraph(bytesOf(sd)); NdArray words = graph.variable("words").array().orElseThrow()) {
            assertArrayEquals(new String[] {"one", "", "three"}, words.toStringArray());
            SameDiff back = load(graph);
            assertEquals("three", back.getVariable("words").getArr().getString(2));
            assertSameBits(Nd4j.create(DataType.INT32, 3, 0), back.getVariable("none").getArr());
        }
    }

    @Test
    void sequencesAreNotDroppedSilently() {
        SameDiff sd = SameDiff.create();
        sd.createSequence("list", new INDArray[] {x});
        try (Graph graph = nd.loadGraph(bytesOf(sd))) {
            Exception error = assertThrows(NdpressException.Unsupported.class, graph::toBytes);
            assertTrue(error.getMessage().contains("sequence"), error.getMessage());
        }
    }

    /** {@code y = relu(x w + b)} */
    private static SameDiff layer() {
        SameDiff sd = SameDiff.create();
        SDVariable w = sd.var("w", Nd4j.createFromArray(new float[][] {{1, 0, -1}, {2, 1, 0}}));
        SDVariable b = sd.var("b", Nd4j.createFromArray(1f, 1f, 1f));
        sd.nn().relu("y", sd.placeHolder("x", DataType.FLOAT, -1, 2).mmul(w).add(b), 0);
        return sd;
    }

    private static void add(Graph graph, Node node) {
        graph.add(Variable.output(node.name(), DType.FLOAT32)).add(node.withOutputs(node.name()));
    }

    private static float[] run(SameDiff sd, String input, INDArray value, String output) {
        return sd.outputSingle(Map.of(input, value), output).dup('c').data().asFloat();
    }

    private SameDiff rewritten(SameDiff sd) throws IOException {
        try (Graph graph = nd.loadGraph(bytesOf(sd))) {
            return load(graph);
        }
    }

    private static SameDiff load(Graph graph) throws IOException {
        return SameDiff.fromFlatBuffers(ByteBuffer.wrap(graph.toBytes()));
    }

    private static byte[] bytesOf(SameDiff sd) {
        ByteBuffer buffer = sd.asFlatBuffers(true);
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    private static byte[] flat(INDArray array) {
        FlatBufferBuilder builder = new FlatBufferBuilder();
        builder.finish(array.toFlatArray(builder));
        return builder.sizedByteArray();
    }
}
