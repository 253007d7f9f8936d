package io.ndpress;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** One file of a folder or an archive, or the tensors that were written to an archive directly. */
public final class MemberInfo extends ValueObject {
    private final String path;
    private final Optional<String> format;
    private final Optional<String> link;
    private final long sourceLength;
    private final long storedLength;
    private final OptionalInt mode;
    private final Map<String, String> metadata;

    MemberInfo(Wire wire) {
        path = wire.text();
        format = wire.optional(Wire::text);
        link = wire.optional(Wire::text);
        sourceLength = wire.number();
        storedLength = wire.number();
        mode = wire.flag() ? OptionalInt.of(wire.count()) : OptionalInt.empty();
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

    /** For a symbolic link inside the folder, its target. It has no format and no tensors of its own. */
    public Optional<String> link() {
        return link;
    }

    /** The size of the source file, or 0 if it is not known. */
    public long sourceLength() {
        return sourceLength;
    }

    /** The bytes that it takes in the archive, or on disk. A second name for a file on disk takes none. */
    public long storedLength() {
        return storedLength;
    }

    /** The permission bits of a file in a folder, such as 0644, if they are known. */
    public OptionalInt mode() {
        return mode;
    }

    /** The text metadata. */
    public Map<String, String> metadata() {
        return metadata;
    }

    @Override
    public String toString() {
        if (link.isPresent()) {
            return path + " -> " + link.get();
        }
        return (path.isEmpty() ? "" : path + ": ")
                + format.map(name -> name + ", " + sourceLength + " bytes").orElse("tensors");
    }

    @Override
    List<Object> fields() {
        return List.of(path, format, link, sourceLength, storedLength, mode, metadata);
    }
}
