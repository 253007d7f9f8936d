package io.ndpress.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.FlatMapper;
import io.ndpress.Graph;
import io.ndpress.Ndpress;
import io.ndpress.Node;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.serde.FlatBuffersMapper;
import org.nd4j.imports.converters.ImportClassMapping;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.factory.Nd4j;

/** A node that is made from an op's name gets the type and the number that ND4J would write. */
class OpNumbersTest {
    /** ND4J's mapper throws on these. */
    private static final Set<String> NEVER_SAVED = Set.of(
            "While", "grid_free", "maxout", "meta_postulate", "meta_predicate", "meta_predicate_inverted",
            "meta_reduce");

    private final Map<String, String> differences = new TreeMap<>();

    @Test
    void everyNativeOpHasItsHash() {
        Map<String, CustomOpDescriptor> ops = Nd4j.getExecutioner().getCustomOperations();
        assertTrue(ops.size() > 400);
        for (String name : ops.keySet()) {
            long hash = FlatBuffersMapper.getOpNum(name, Op.Type.CUSTOM);
            // The native library's own control flow has no hashes, and SameDiff has no classes for it.
            if (hash != -1) {
                compare(name, hash, FlatMapper.opNumber(name, "CUSTOM"));
            }
        }
        assertEquals(Map.of(), differences);
    }

    @Test
    void everyOpOfSameDiffHasItsTypeAndNumber() {
        Map<String, DifferentialFunction> ops = new HashMap<>(ImportClassMapping.getOpNameMapping());
        ops.keySet().removeIf(name -> name == null || NEVER_SAVED.contains(name));
        assertTrue(ops.size() > 400);
        ops.forEach((name, op) -> {
            String type = FlatBuffersMapper.getTypeFromByte(FlatBuffersMapper.getFlatOpType(op.opType())).name();
            long number = FlatBuffersMapper.getOpNum(name, op.opType());
            Node node = Node.of("node", name);
            // Java's enum and the schema's place their underscores differently.
            compare(name, type.replace("_", ""), node.opType().replace("_", ""));
            // ND4J writes 0 for a custom op that has no native code, and finds it by its name.
            if (number != 0 || op.opType() != Op.Type.CUSTOM) {
                compare(name, number, node.opNumber());
            }
        });
        assertEquals(Map.of(), differences);
    }

    @Test
    void noOpThatNd4jKnowsGetsAWarning() {
        Set<String> names = new HashSet<>(ImportClassMapping.getOpNameMapping().keySet());
        names.addAll(Nd4j.getExecutioner().getCustomOperations().keySet());
        names.removeIf(name -> name == null || NEVER_SAVED.contains(name));
        try (Graph graph = Ndpress.shared().graph()) {
            names.forEach(name -> graph.add(Node.of(name, name)));
            assertEquals(List.of(), graph.warnings());
        }
    }

    private void compare(String name, Object theirs, Object ours) {
        if (!theirs.equals(ours)) {
            differences.put(name, "ND4J has " + theirs + ", ndpress " + ours);
        }
    }
}
