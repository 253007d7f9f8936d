package io.ndpress;

import java.util.List;
import java.util.Optional;

/** The tensor that another is stored against. */
public final class Dependency extends ValueObject {
    private final Optional<String> base;
    private final String tensor;
    private final long sameLength;
    private final long differenceLength;

    Dependency(Wire wire) {
        base = wire.optional(Wire::text);
        tensor = wire.text();
        sameLength = wire.number();
        differenceLength = wire.number();
    }

    /** The base that holds it, by the file name that it had then, which may be "". Empty for the same archive. */
    public Optional<String> base() {
        return base;
    }

    /** Its full name. */
    public String tensor() {
        return tensor;
    }

    /** The bytes of elements that are taken from it as they are. */
    public long sameLength() {
        return sameLength;
    }

    /** The bytes of elements that are stored as differences from it. */
    public long differenceLength() {
        return differenceLength;
    }

    @Override
    public String toString() {
        return tensor + " in " + base.map(name -> "the base \"" + name + "\"").orElse("the same archive");
    }

    @Override
    List<Object> fields() {
        return List.of(base, tensor, sameLength, differenceLength);
    }
}
