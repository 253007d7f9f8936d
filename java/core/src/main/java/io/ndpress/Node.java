package io.ndpress;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One use of an op in a {@link Graph}. Its arguments are the fields {@code int_args}, {@code float_args},
 * {@code bool_args}, {@code type_args}, {@code string_args}, {@code dimensions} and {@code scalar}.
 */
public final class Node extends GraphItem {
    private static final String PROPERTY = "properties.";

    Node(long id) {
        super(id);
    }

    /** A node of the op called {@code opName}: a logic or legacy op if ND4J has one, and otherwise a custom op. */
    public static Node of(String name, String opName) {
        Loader.load();
        return of(name, opName, Native.flatOpType(opName));
    }

    /** A node of the op of that name and type, such as {@code CUSTOM} or {@code REDUCE_SAME}. */
    public static Node of(String name, String opName, String opType) {
        Loader.load();
        return new Node(Native.nodeNew(name, opName, opType));
    }

    /** The op's name. Files in the 2018 schema lack it. */
    public Optional<String> opName() {
        return Optional.ofNullable((String) get("op_name"));
    }

    /** The op's family, under SameDiff's name. */
    public String opType() {
        return (String) get("op_type");
    }

    /** The op's number, which ND4J goes by. */
    public long opNumber() {
        return (Long) get("op_num");
    }

    /** The names of the variables that the node reads. */
    public List<String> inputs() {
        return names("inputs");
    }

    /** The names of the variables that the node computes. */
    public List<String> outputs() {
        return names("outputs");
    }

    /** The named settings, which ND4J copies into the fields of the op's class. A value may be null. */
    public Map<String, Object> properties() {
        Map<String, Object> properties = new LinkedHashMap<>();
        names("properties").forEach(name -> properties.put(name, get(PROPERTY + name)));
        return Collections.unmodifiableMap(properties);
    }

    /** A copy with these inputs. */
    public Node withInputs(String... names) {
        return with("inputs", names);
    }

    /** A copy with these outputs. */
    public Node withOutputs(String... names) {
        return with("outputs", names);
    }

    /** A copy with a property added or replaced. */
    public Node withProperty(String name, Object value) {
        return with(PROPERTY.concat(name), value);
    }

    @Override
    public Node with(String key, Object value) {
        return new Node(changed(key, value));
    }
}
