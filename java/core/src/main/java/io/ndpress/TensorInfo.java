package io.ndpress;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A tensor in a file. */
public final class TensorInfo extends ValueObject {
    private final String name;
    private final String member;
    private final DType dtype;
    private final Optional<String> typeText;
    private final long[] shape;
    private final long[] strides;
    private final Order order;
    private final long byteLength;
    private final long storedLength;
    private final Optional<String> codec;
    private final boolean isLossless;
    private final Map<String, String> codecOptions;
    private final Map<String, String> notes;
    private final Optional<Dependency> dependency;

    TensorInfo(Wire wire) {
        name = wire.text();
        member = wire.text();
        dtype = wire.dtype();
        typeText = wire.optional(Wire::text);
        shape = wire.numbers();
        strides = wire.numbers();
        order = wire.order();
        byteLength = wire.number();
        storedLength = wire.number();
        codec = wire.optional(Wire::text);
        isLossless = codec.isEmpty() || wire.flag();
        codecOptions = codec.isEmpty() ? Map.of() : wire.pairs();
        notes = wire.pairs();
        dependency = wire.optional(Dependency::new);
    }

    /** The name, which is unique in its member. */
    public String name() {
        return name;
    }

    /** The path of the file that it came from, if that was in a folder. Otherwise empty. */
    public String member() {
        return member;
    }

    /** The name after the member's path and a {@code /}, or alone if there is no path. Read the tensor by this. */
    public String fullName() {
        return member.isEmpty() ? name : member + "/" + name;
    }

    /** The element type. */
    public DType dtype() {
        return dtype;
    }

    /** For {@link DType#OPAQUE}, the source format and its name for the type, as in {@code safetensors:F4}. */
    public Optional<String> typeText() {
        return typeText;
    }

    /** The size of each dimension. */
    public long[] shape() {
        return shape.clone();
    }

    /** The step of each dimension as stored, in elements. */
    public long[] strides() {
        return strides.clone();
    }

    /** The number of elements. */
    public long count() {
        return NdArray.countOf(shape);
    }

    /** The order that it was stored in. */
    public Order order() {
        return order;
    }

    /** The bytes that reading it gives. */
    public long byteLength() {
        return byteLength;
    }

    /** The bytes of its data in the file: for an entry of a zip file, before deflating. */
    public long storedLength() {
        return storedLength;
    }

    /** The codec's name, unless the elements are stored as they are. */
    public Optional<String> codec() {
        return codec;
    }

    /** The codec's options that were set. */
    public Map<String, String> codecOptions() {
        return codecOptions;
    }

    /** Whether it was stored exactly. */
    public boolean isLossless() {
        return isLossless;
    }

    /** What its format says beyond all this, such as {@code nd4j.era}, which the writer's option {@code era} takes. */
    public Map<String, String> notes() {
        return notes;
    }

    /** The tensor that it shares its elements with or is a difference from, unless it is stored by itself. */
    public Optional<Dependency> dependency() {
        return dependency;
    }

    /** The full name, the type and the shape. */
    @Override
    public String toString() {
        return fullName() + ": " + dtype + Arrays.toString(shape);
    }

    @Override
    List<Object> fields() {
        return List.of(name, member, dtype, typeText, Arrays.toString(shape), Arrays.toString(strides), order,
                byteLength, storedLength, codec, isLossless, codecOptions, notes, dependency);
    }
}
