package io.ndpress;

import java.util.List;

/** How the tensors of two inputs differ. */
public final class Diff extends ValueObject {
    private final List<TensorDiff> tensors;
    private final long unchanged;
    private final List<String> warnings;

    Diff(Wire wire) {
        tensors = wire.list(TensorDiff::new);
        unchanged = wire.number();
        warnings = wire.list(Wire::text);
    }

    /** The tensors that differ: those of the first input in its order, and then those that only the second has. */
    public List<TensorDiff> tensors() {
        return tensors;
    }

    /** The number of tensors that have the same type, shape and bits in both. */
    public long unchanged() {
        return unchanged;
    }

    /** What was not compared. */
    public List<String> warnings() {
        return warnings;
    }

    @Override
    public String toString() {
        return tensors.size() + " tensors differ, and " + unchanged + " are the same";
    }

    @Override
    List<Object> fields() {
        return List.of(tensors, unchanged, warnings);
    }
}
