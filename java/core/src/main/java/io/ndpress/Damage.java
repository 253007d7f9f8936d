package io.ndpress;

import java.util.List;
import java.util.Optional;

/** A part of a file that the option {@code salvage} could not recover. */
public final class Damage extends ValueObject {
    private final Optional<String> tensor;
    private final String message;

    Damage(Wire wire) {
        tensor = wire.optional(Wire::text);
        message = wire.text();
    }

    /** The tensor that is lost, if one is known by name. */
    public Optional<String> tensor() {
        return tensor;
    }

    /** What is wrong. */
    public String message() {
        return message;
    }

    /** The message. */
    @Override
    public String toString() {
        return message;
    }

    @Override
    List<Object> fields() {
        return List.of(tensor, message);
    }
}
