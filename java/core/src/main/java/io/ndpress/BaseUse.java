package io.ndpress;

import java.util.List;

/** What all tensors of an archive take from one base. */
public final class BaseUse extends ValueObject {
    private final String name;
    private final long sameLength;
    private final long differenceLength;

    BaseUse(Wire wire) {
        name = wire.text();
        sameLength = wire.number();
        differenceLength = wire.number();
    }

    /** The file name that the base had when the archive was written. It is empty if it had none. */
    public String name() {
        return name;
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
        return name + ": " + sameLength + " bytes the same, " + differenceLength + " as differences";
    }

    @Override
    List<Object> fields() {
        return List.of(name, sameLength, differenceLength);
    }
}
