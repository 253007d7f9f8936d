package io.ndpress;

import java.util.List;

/** A file format. */
public final class Format extends ValueObject {
    private final String name;
    private final List<String> extensions;
    private final boolean isWritable;
    private final boolean isChecksummed;

    private Format(Wire wire) {
        name = wire.text();
        extensions = wire.list(Wire::text);
        isWritable = wire.flag();
        isChecksummed = wire.flag();
    }

    /** Every format. */
    public static List<Format> all() {
        Loader.load();
        return new Wire(Native.formats()).list(Format::new);
    }

    /** The value of the option {@code format}. */
    public String name() {
        return name;
    }

    /** The extensions that choose this format for an output, without the dot. */
    public List<String> extensions() {
        return extensions;
    }

    /** Whether ndpress writes it, as well as reads it. */
    public boolean isWritable() {
        return isWritable;
    }

    /** Whether its files have checksums, so that verifying can find damage in the data. */
    public boolean isChecksummed() {
        return isChecksummed;
    }

    /** The name. */
    @Override
    public String toString() {
        return name;
    }

    @Override
    List<Object> fields() {
        return List.of(name);
    }
}
