package io.ndpress;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Describes a payload: ND4J's {@code CompressionDescriptor}. It never changes. */
public final class Descriptor extends ValueObject {
    private final String codec;
    private final boolean isLossless;
    private final boolean isBuiltIn;
    private final Map<String, String> options;
    private final Optional<DType> dtype;
    private final long count;
    private final int elementSize;
    private final long originalLength;
    private final long compressedLength;

    Descriptor(Wire wire) {
        codec = wire.text();
        isLossless = wire.flag();
        isBuiltIn = wire.flag();
        options = wire.pairs();
        dtype = wire.optional(Wire::dtype);
        count = wire.number();
        elementSize = wire.count();
        originalLength = wire.number();
        compressedLength = wire.number();
    }

    /** Describes what {@code codec} encoded of {@code count} elements of a fixed-width type. */
    public Descriptor(Codec codec, DType dtype, long count, long compressedLength) {
        if (dtype.size() == 0 || count < 0 || count > Long.MAX_VALUE / dtype.size() || compressedLength < 0) {
            throw new IllegalArgumentException(
                    "no payload of " + compressedLength + " bytes holds " + count + " elements of " + dtype);
        }
        this.codec = codec.name();
        isLossless = codec.isLossless();
        isBuiltIn = codec.isBuiltIn();
        options = Map.of();
        this.dtype = Optional.of(dtype);
        this.count = count;
        elementSize = dtype.size();
        originalLength = count * elementSize;
        this.compressedLength = compressedLength;
    }

    /** Reads either of ND4J's forms, of 40 or 44 bytes. */
    public static Descriptor fromBytes(byte[] bytes) {
        Loader.load();
        return new Descriptor(new Wire(Native.descriptorFromBytes(Memory.of(bytes))));
    }

    /**
     * ND4J's bytes: 44 with the element type, as from 1.0.0-beta4, or else 40. A codec that ND4J has no number for
     * becomes {@code CUSTOM}; a {@link #customFrame()} before the payload keeps its name.
     */
    public byte[] toBytes(boolean withType) {
        return Native.descriptorToBytes(toWire(), withType);
    }

    /** The bytes that go before a payload which is recorded as {@code CUSTOM}, and count in its recorded length. */
    public byte[] customFrame() {
        return Native.descriptorCustomFrame(toWire());
    }

    /**
     * If the codec is {@code CUSTOM} and {@code payload} starts with a {@link #customFrame()}, the descriptor of what
     * follows the frame: the last {@link #compressedLength()} bytes. Otherwise an equal descriptor.
     */
    public Descriptor withoutCustomFrame(Memory payload) {
        return new Descriptor(new Wire(Native.descriptorStripCustomFrame(toWire(), payload)));
    }

    /** The codec's name, in upper case. */
    public String codec() {
        return codec;
    }

    /** Whether decoding gives back every bit. */
    public boolean isLossless() {
        return isLossless;
    }

    /** Whether the name is that of a built-in codec rather than a registered one. */
    public boolean isBuiltIn() {
        return isBuiltIn;
    }

    /** The codec's options that are recorded as set. Decoding does not need them. */
    public Map<String, String> options() {
        return options;
    }

    /** The element type. Only ND4J's 40-byte form lacks it. */
    public Optional<DType> dtype() {
        return dtype;
    }

    /** The number of elements. */
    public long count() {
        return count;
    }

    /** The bytes in one element before compression; 0 for strings. */
    public int elementSize() {
        return elementSize;
    }

    /** The bytes before compression. */
    public long originalLength() {
        return originalLength;
    }

    /** The bytes in the payload. */
    public long compressedLength() {
        return compressedLength;
    }

    @Override
    public String toString() {
        return codec + ": " + originalLength + " bytes in " + compressedLength;
    }

    Wire.Out toWire() {
        return new Wire.Out().text(codec).flag(isLossless).flag(isBuiltIn).pairs(options)
                .optional(dtype.orElse(null), Wire.Out::dtype)
                .number(count).number(elementSize).number(originalLength).number(compressedLength);
    }

    @Override
    List<Object> fields() {
        return List.of(
                codec, isLossless, isBuiltIn, options, dtype, count, elementSize, originalLength, compressedLength);
    }
}
