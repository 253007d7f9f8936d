package io.ndpress;

import java.util.List;

/**
 * A {@link Variable}, {@link Node} or {@link UpdaterState}. It never changes and needs no closing: to edit a graph,
 * make a changed copy by {@link #with} and {@linkplain Graph#replace replace} the original.
 *
 * <p>Every field can be reached by its key, which is the same as in C and Rust. A field's value is null, a
 * {@code Boolean}, {@code Integer}, {@code Long}, {@code Double}, {@code String} or {@link NdArray}, or a rectangular
 * Java array of any rank, such as {@code long[]} or {@code String[][]}. Setting also takes the other boxed numbers,
 * collections, and enums, which become their names. Arrays share their elements with the item; close those that you
 * get.
 */
public abstract class GraphItem {
    final Handle handle;

    GraphItem(long id) {
        handle = new Handle(id);
    }

    /** The name, which is unique among a graph's items of this class. */
    public final String name() {
        return (String) get("name");
    }

    /** The keys of the fields. */
    public final List<String> keys() {
        return new Wire(Native.itemKeys(handle)).list(Wire::text);
    }

    /** The value of a field. */
    public final Object get(String key) {
        return Values.read(new Wire(Native.itemGet(handle, key)));
    }

    /** A copy with one field changed. */
    public abstract GraphItem with(String key, Object value);

    /** Whether the fields are equal, apart from a node's ids. Floats and arrays are compared by their bits. */
    @Override
    public final boolean equals(Object other) {
        return other instanceof GraphItem && Native.itemEquals(handle, ((GraphItem) other).handle);
    }

    @Override
    public final int hashCode() {
        return name().hashCode();
    }

    /** The name. */
    @Override
    public final String toString() {
        return name();
    }

    final long changed(String key, Object value) {
        return Native.itemWith(handle, key, Values.write(value));
    }

    final List<String> names(String key) {
        return List.of((String[]) get(key));
    }
}
