package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GraphTest extends Fixture {
    private final NdArray weights = nd.array(new float[] {1, 2, 3, 4}, 2, 2);
    private final Graph graph = nd.graph()
            .add(Variable.placeholder("x", DType.FLOAT32, -1, 2))
            .add(Variable.trainable("w", weights))
            .add(Variable.output("y", DType.FLOAT32))
            .add(Node.of("product", "matmul").withInputs("x", "w").withOutputs("y").with("int_args", longs(0, 1)))
            .add(UpdaterState.of("w").with("keys", List.of("M")).with("arrays", List.of(weights)))
            .set("loss_variables", List.of("y"));

    @Test
    void aGraphIsBuiltSavedAndLoaded(@TempDir Path folder) throws IOException {
        graph.save(folder.resolve("g.fb"));
        assertArrayEquals(graph.toBytes(), Files.readAllBytes(folder.resolve("g.fb")));
        try (Graph loaded = nd.loadGraph(folder.resolve("g.fb"))) {
            assertTrue(loaded.contentEquals(graph.complete()));
            assertFalse(loaded.contentEquals(nd.graph()));
            assertEquals("[x, w, y] [product] [w]", loaded.variables() + " " + loaded.nodes() + " " + loaded.updaterStates());
            assertArrayEquals(new String[] {"x"}, (String[]) loaded.get("placeholders"));
            Variable x = loaded.variable("x");
            assertEquals(List.of(Variable.Type.PLACEHOLDER, Optional.empty()), List.of(x.type(), x.array()));
            assertArrayEquals(longs(-1, 2), x.shape().orElseThrow());
            assertTrue(weights.equalsWithin(loaded.variable("w").array().orElseThrow(), 0));
            assertTrue(weights.equalsWithin(((NdArray[]) loaded.updaterState("w").get("arrays"))[0], 0));
            Node node = loaded.node("product");
            assertEquals(List.of(Optional.of("matmul"), "CUSTOM", List.of("x", "w"), List.of("y")),
                    List.of(node.opName(), node.opType(), node.inputs(), node.outputs()));
            assertArrayEquals(longs(0, 1), (long[]) node.get("int_args"));
        }
    }

    @Test
    void itemsNeverChangeAndTheGraphDoes() {
        Node before = graph.node("product");
        graph.renameVariable("w", "v").remove(graph.updaterState("v"));
        graph.replace("v", Variable.constant("v", weights).with("control_deps", List.of("x")));
        assertEquals(List.of("x", "w"), before.inputs());
        assertNotEquals(before, graph.node("product"));
        assertEquals(Set.of(before.withInputs("x", "v")), Set.copyOf(graph.nodes()));
        try (Graph loaded = nd.loadGraph(graph.toBytes())) {
            assertEquals(Variable.Type.CONSTANT, loaded.variable("v").type());
            assertEquals(List.of(), loaded.updaterStates());
        }
        graph.close();
        assertEquals("product", before.name());
        assertFails(IllegalStateException.class, "graph is closed", graph::nodes);
    }

    @Test
    void everyFieldCanBeSetToWhatItGives() {
        graph.complete();
        for (GraphItem item : List.of(graph.variable("x"), graph.variable("w"), graph.node("product"),
                graph.updaterState("w"))) {
            item.keys().forEach(key -> assertEquals(item, item.with(key, item.get(key)), key));
        }
        assertTrue(graph.keys().contains("training_config"));
        assertEquals(DType.INT8, graph.variable("y").with("dtype", DType.INT8).dtype());
        assertEquals(Optional.empty(), Variable.placeholder("any", DType.BOOL, (long[]) null).shape());
    }

    @Test
    void mistakesAreNamed() {
        Node node = graph.node("product");
        assertFails(NdpressException.NotFound.class, "\"z\"", () -> graph.variable("z"));
        assertFails(NdpressException.NotFound.class, "int_args", () -> node.get("colour"));
        assertFails(NdpressException.NotFound.class, "REDUCE_SAME", () -> Node.of("n", "add", "SPLENDID"));
        assertFails(IllegalArgumentException.class, "product", () -> graph.add(node));
        assertFails(IllegalArgumentException.class, "int_args", () -> node.with("int_args", "three"));
        assertFails(IllegalArgumentException.class, "rectangular", () -> node.withProperty("p", new int[][] {{1}, {}}));
        assertFails(IllegalArgumentException.class, "one type", () -> node.withProperty("p", List.of(1, "2")));
        assertFails(IllegalArgumentException.class, "java.lang.Object", () -> node.withProperty("p", new Object()));
        assertFails(IllegalArgumentException.class, "null in a list", () -> node.withInputs("x", null));
        assertFails(NdpressException.NotFound.class, "nowhere",
                graph.replace("product", node.withInputs("nowhere"))::toBytes);
    }

    @Test
    void aPropertyKeepsItsJavaType() {
        for (Object value : Arrays.asList(null, true, -7, 1L << 40, -0.0, "\u00e9", new boolean[] {true, false},
                new int[][] {{1, 2, 3}, {4, 5, 6}}, new double[][][] {{{1}}, {{2}}}, new String[][] {{"a"}, {""}},
                new long[] {5})) {
            Map.Entry<String, Object> back = FlatMapper.propertyFromBytes(FlatMapper.propertyToBytes("p", value));
            assertArrayEquals(new Object[] {"p", value}, new Object[] {back.getKey(), back.getValue()});
        }
        Node node = graph.node("product").withProperty("none", new double[0]).withProperty("order", Order.F);
        assertArrayEquals(new Object[] {new double[0], "F"}, node.properties().values().toArray());
    }

    @Test
    void theMapperCarriesNodesAndArrays() {
        Node node = graph.complete().node("product").withProperty("scale", weights);
        assertEquals(node, FlatMapper.nodeFromBytes(graph, FlatMapper.nodeToBytes(graph, node)));
        assertEquals(node, FlatMapper.cloneNode(graph, node, Map.of("x", 5, "w", 9)));
        assertFails(IllegalArgumentException.class, "both", () -> FlatMapper.cloneNode(graph, node, Map.of("x", 5, "w", 5)));
        Node clone = FlatMapper.cloneNode(graph, node);
        byte[] flat = FlatMapper.arrayToBytes(weights);
        weights.assign(0);
        assertArrayEquals(new float[] {1, 2, 3, 4}, ((NdArray) clone.properties().get("scale")).toFloatArray());
        assertArrayEquals(new float[] {1, 2, 3, 4}, FlatMapper.arrayFromBytes(flat).toFloatArray());
    }

    @Test
    void theMapperHasSameDiffsCodes() {
        assertEquals(17, FlatMapper.code(FlatMapper.Table.DTYPE, "bfloat16"));
        assertEquals(DType.FLOAT32.name(), FlatMapper.name(FlatMapper.Table.DTYPE, (byte) 5));
        assertEquals(119, FlatMapper.code(FlatMapper.Table.OP_TYPE, "LOGIC"));
        assertEquals("BE", FlatMapper.name(FlatMapper.Table.BYTE_ORDER, (byte) 1));
        for (Variable.Type type : Variable.Type.values()) {
            assertEquals(type.ordinal(), FlatMapper.code(FlatMapper.Table.VARIABLE_TYPE, type.name()));
        }
        assertEquals(60, FlatMapper.opNumber("merge", "LOGIC"));
        assertThrows(NdpressException.Unsupported.class, () -> FlatMapper.code(FlatMapper.Table.DTYPE, "complex64"));
    }

    @Test
    void aDamagedGraphLoadsOrIsRefusedAsBadData() {
        byte[] bytes = graph.replace("product", graph.node("product").withProperty("p", new int[][] {{1}})).toBytes();
        int refused = 0;
        for (int at = 0; at < bytes.length; at++) {
            bytes[at] ^= 0x41;
            try (Graph loaded = nd.loadGraph(bytes)) {
                loaded.nodes().forEach(Node::properties);
                loaded.variables().forEach(variable -> List.of(variable.type(), variable.dtype(), variable.array()));
            } catch (NdpressException.Corrupt | NdpressException.Unsupported | NdpressException.Limit expected) {
                refused++;
            }
            bytes[at] ^= 0x41;
        }
        assertTrue(refused > 0);
    }

    @Test
    void nd4jsOwnGraphsAreReadWholeAndRewritten() throws IOException {
        List<String> files = list(corpus("samediff"));
        assertFalse(files.isEmpty());
        for (String file : files) {
            try (Graph original = nd.loadGraph(corpus("samediff/" + file))) {
                assertTrue(original.contentEquals(nd.loadGraph(original.toBytes())), file);
                for (Node node : original.nodes()) {
                    String op = node.opName().orElseThrow();
                    // ND4J has renamed this op since it wrote the file.
                    op = op.equals("linspace") && node.opType().equals("RANDOM") ? "linspace_random" : op;
                    assertEquals(node.opNumber(), FlatMapper.opNumber(op, node.opType()), file);
                    node.properties().forEach((name, value) -> assertEquals(node, node.withProperty(name, value), name));
                }
            }
        }
        try (Graph old = nd.loadGraph(corpus("samediff-2018/transpose.fb"))) {
            assertEquals(Optional.empty(), old.nodes().get(0).opName());
            assertFails(NdpressException.Unsupported.class, "2018", old::toBytes);
        }
    }
}
