package io.ndpress;

import java.util.List;

/** The tensors of one element type, added up. */
public final class TypeTotal extends ValueObject {
    private final String typeName;
    private final long tensors;
    private final long elements;
    private final long byteLength;

    TypeTotal(Wire wire) {
        typeName = wire.text();
        tensors = wire.number();
        elements = wire.number();
        byteLength = wire.number();
    }

    /** The type's name; for an opaque one, its {@link TensorInfo#typeText}. */
    public String typeName() {
        return typeName;
    }

    /** The number of tensors. */
    public long tensors() {
        return tensors;
    }

    /** The number of their elements. */
    public long elements() {
        return elements;
    }

    /** The bytes that reading them gives. */
    public long byteLength() {
        return byteLength;
    }

    @Override
    public String toString() {
        return typeName + ": " + tensors + " tensors, " + elements + " elements";
    }

    @Override
    List<Object> fields() {
        return List.of(typeName, tensors, elements, byteLength);
    }
}
