package io.ndpress;

import java.util.AbstractMap;
import java.util.Map;

/**
 * ND4J's {@code FlatBuffersMapper}: one node, property or array as a FlatBuffer of its own. Reading keeps to the
 * {@code max_bytes} of {@link Ndpress#shared()}.
 */
public final class FlatMapper {
    private FlatMapper() {}

    /** The number that a file stores for the op of that name and type. A custom op's is the hash of its name. */
    public static long opNumber(String opName, String opType) {
        Loader.load();
        return Native.flatOpNumber(opName, opType);
    }

    /** A FlatNode. The node's inputs must be variables of a graph that was loaded or {@link Graph#complete}d. */
    public static byte[] nodeToBytes(Graph graph, Node node) {
        return Native.flatNodeToBytes(graph.handle, node.handle);
    }

    /** Reads a FlatNode. Its inputs are looked up by id among the graph's variables. */
    public static Node nodeFromBytes(Graph graph, byte[] bytes) {
        return new Node(Native.flatNodeFromBytes(graph.handle, Memory.of(bytes)));
    }

    /** ND4J's {@code cloneViaSerialize}: an equal node that shares no array with {@code node} and has no id. */
    public static Node cloneNode(Graph graph, Node node) {
        return new Node(Native.flatCloneNode(graph.handle, node.handle));
    }

    /** A FlatProperties table. The value has one of the forms that {@link GraphItem} describes. */
    public static byte[] propertyToBytes(String name, Object value) {
        Loader.load();
        return Native.flatPropertyToBytes(name, Values.write(value));
    }

    /** Reads a FlatProperties table: its name and its value. */
    public static Map.Entry<String, Object> propertyFromBytes(byte[] bytes) {
        Loader.load();
        Wire wire = new Wire(Native.flatPropertyFromBytes(Memory.of(bytes)));
        return new AbstractMap.SimpleImmutableEntry<>(wire.text(), Values.read(wire));
    }

    /** A FlatArray. */
    public static byte[] arrayToBytes(NdArray array) {
        return Native.flatArrayToBytes(array.handle);
    }

    /** Reads a FlatArray. */
    public static NdArray arrayFromBytes(byte[] bytes) {
        Loader.load();
        return NdArray.owning(Native.flatArrayFromBytes(Memory.of(bytes)));
    }
}
