package io.ndpress;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One file of a folder or an archive, or the tensors that were written to an archive directly. */
public final class MemberInfo extends ValueObject {
    private final String path;
    private final Optional<String> format;
    private final long sourceLength;
    private final Map<String, String> metadata;

    MemberInfo(Wire wire) {
        path = wire.text();
        format = wire.optional(Wire::text);
        sourceLength = wire.number();
        metadata = wire.pairs();
    }

    /** The path inside the folder. Empty if there was no folder. */
    public String path() {
        return path;
    }

    /** The source file's format, if there was a file: {@code bytes} if it was not understood. */
    public Optional<String> format() {
        return format;
    }

    /** The size of the source file, or 0 if it is not known. */
    public long sourceLength() {
        return sourceLength;
    }

    /** The text metadata. */
    public Map<String, String> metadata() {
        return metadata;
    }

    @Override
    public String toString() {
        return (path.isEmpty() ? "" : path + ": ")
                + format.map(name -> name + ", " + sourceLength + " bytes").orElse("tensors");
    }

    @Override
    List<Object> fields() {
        return List.of(path, format, sourceLength, metadata);
    }
}
