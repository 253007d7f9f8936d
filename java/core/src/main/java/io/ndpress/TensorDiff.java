package io.ndpress;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;

/** One tensor of a {@link Diff}. */
public final class TensorDiff extends ValueObject {
    /** What became of a tensor between the first input and the second. */
    public enum Change {
        /** Only the second has it. */
        ADDED,
        /** Only the first has it. */
        REMOVED,
        /** Its type, its shape or some of its elements differ. */
        CHANGED,
    }

    private final String name;
    private final Change change;
    private final Optional<TensorInfo> first;
    private final Optional<TensorInfo> second;
    private final OptionalLong changedElements;
    private final Loss loss;

    TensorDiff(Wire wire) {
        name = wire.text();
        change = Change.valueOf(wire.text().toUpperCase(Locale.ROOT));
        first = wire.optional(TensorInfo::new);
        second = wire.optional(TensorInfo::new);
        changedElements = wire.flag() ? OptionalLong.of(wire.number()) : OptionalLong.empty();
        loss = new Loss(wire);
    }

    /** The shortest name that reads it, from the first input if that has it. */
    public String name() {
        return name;
    }

    /** What became of it. */
    public Change change() {
        return change;
    }

    /** The tensor in the first input. */
    public Optional<TensorInfo> first() {
        return first;
    }

    /** The tensor in the second input. */
    public Optional<TensorInfo> second() {
        return second;
    }

    /** For numbers of one shape, the elements that differ: in their bits, or in their values if the types differ. */
    public OptionalLong changedElements() {
        return changedElements;
    }

    /** For numbers of one shape, how far the second is from the first. */
    public Loss loss() {
        return loss;
    }

    @Override
    public String toString() {
        return name + ": " + change;
    }

    @Override
    List<Object> fields() {
        return List.of(name, change, first, second, changedElements, loss);
    }
}
