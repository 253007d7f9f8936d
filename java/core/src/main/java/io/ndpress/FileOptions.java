package io.ndpress;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The options and bases of a reader or a writer that is yet to be opened. */
final class FileOptions {
    /** The keys of which each value adds to the earlier ones. */
    private static final Set<String> LISTS = Set.of("base", "exclude");

    private final List<Map.Entry<String, String>> options = new ArrayList<>();
    private final List<Handle> bases = new ArrayList<>();

    void set(String key, String value) {
        Objects.requireNonNull(key, "key is null");
        Objects.requireNonNull(value, "value is null");
        if (!LISTS.contains(key)) {
            options.removeIf(option -> option.getKey().equals(key));
        }
        options.add(Map.entry(key, value));
    }

    void addBase(TensorReader base) {
        bases.add(Objects.requireNonNull(base, "base is null").handle);
    }

    Wire.Out writeTo(Wire.Out out) {
        return out.pairs(options).list(bases, Wire.Out::handle);
    }
}
