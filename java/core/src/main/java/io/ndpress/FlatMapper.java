package io.ndpress;

import java.util.AbstractMap;
import java.util.Map;

/**
 * ND4J's {@code FlatBuffersMapper}: one node, property or array as a FlatBuffer of its own. Reading keeps to the
 * {@code max_bytes} of {@link Ndpress#shared()}.
 */
public final class FlatMapper {
    private FlatMapper() {}

    /** One of SameDiff's enumerations, which a file stores as a byte. A later release may add more. */
    public enum Table {
        // The library goes by the ordinals.
        /** The names of {@link DType}. */
        DTYPE,
        /** {@code CUSTOM}, {@code REDUCE_SAME} and so on. */
        OP_TYPE,
        /** The names of {@link Variable.Type}. */
        VARIABLE_TYPE,
        /** {@code LE} and {@code BE}. */
        BYTE_ORDER
    }

    /** The byte that a file stores for the value of that name, in any case. */
    public static byte code(Table table, String name) {
        Loader.load();
        return (byte) Native.flatCode(table.ordinal(), name);
    }

    /** The name of the value that a byte stands for, in upper case. */
    public static String name(Table table, byte code) {
        Loader.load();
        return Native.flatName(table.ordinal(), code);
    }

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
        return cloneNode(graph, node, new Wire.Out().flag(false));
    }

    /** {@link #cloneNode(Graph, Node)} with your own ids for the variables on the way. Each input needs one. */
    public static Node cloneNode(Graph graph, Node node, Map<String, Integer> numbering) {
        return cloneNode(graph, node, new Wire.Out().flag(true)
                .list(numbering.entrySet(), (out, entry) -> out.text(entry.getKey()).number(entry.getValue())));
    }

    private static Node cloneNode(Graph graph, Node node, Wire.Out numbering) {
        return new Node(Native.flatCloneNode(graph.handle, node.handle, numbering));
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
