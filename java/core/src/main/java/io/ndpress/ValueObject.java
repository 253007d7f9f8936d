package io.ndpress;

import java.util.List;

/** An object that never changes, and equals another of its class with the same fields. */
abstract class ValueObject {
    ValueObject() {}

    /** What is compared. An array must come as a list. */
    abstract List<Object> fields();

    /** Whether {@code other} is of the same class, and has the same content. */
    @Override
    public boolean equals(Object other) {
        return other != null && other.getClass() == getClass() && fields().equals(((ValueObject) other).fields());
    }

    @Override
    public int hashCode() {
        return fields().hashCode();
    }
}
