package io.ndpress.nd4j;

import io.ndpress.Codec;
import io.ndpress.DType;
import io.ndpress.Descriptor;
import io.ndpress.Memory;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import io.ndpress.Pinned;
import java.util.Set;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;

/** Moves payloads between ndpress's compressed arrays and ND4J's compressed buffers. */
final class Payloads {
    static final String CUSTOM = "CUSTOM";
    /** BinarySerde's spelling of UINT8. */
    static final String UNIT8 = "UNIT8";

    /**
     * The codecs that are recorded by name. BinarySerde throws on all others but NOOP, which ND4J decodes as float32
     * whatever its type. So those are recorded as CUSTOM, with their name in a frame before the payload.
     */
    private static final Set<String> NAMED = Set.of("FLOAT8", "FLOAT16", "GZIP", "INT8", "INT16");

    private Payloads() {}

    /** A buffer that owns a copy of the array's payload. */
    static CompressedDataBuffer copyOf(NdArray compressed) {
        Descriptor ours = compressed.descriptor().orElseThrow();
        DataType type = Buffers.dataType(compressed.dtype());
        byte[] frame = frameOf(ours);
        long length = frame.length + ours.compressedLength();
        BytePointer pointer = length < HugePages.WORTH_IT ? new BytePointer(length) : new HugePages(length);
        compressed.copyPayloadTo(Memory.unsafe(pointer.address() + frame.length, ours.compressedLength(), pointer));
        return framed(pointer, frame, ours, type);
    }

    /** A buffer with the payload of a plain array. A large, dense one is encoded in its place, without a copy. */
    static CompressedDataBuffer encode(Codec codec, NdArray array) {
        DType dtype = array.dtype();
        if (array.byteLength() < HugePages.WORTH_IT || !Buffers.isDense(array.shape(), array.strides(), array.order())) {
            try (NdArray compressed = codec.compress(array)) {
                return copyOf(compressed);
            }
        }
        long[] sizes = array.shape();
        long[] slowestFirst = array.order() == Order.C ? sizes
                : IntStream.range(0, sizes.length).mapToLong(axis -> sizes[sizes.length - 1 - axis]).toArray();
        long bound = codec.bound(dtype, slowestFirst);
        byte[] frame = frameOf(new Descriptor(codec, dtype, array.count(), bound));
        // The pages beyond the payload are never touched, and so take no memory.
        BytePointer pointer = new HugePages(frame.length + bound);
        try (Pinned elements = array.pin()) {
            long length = codec.encode(Memory.unsafe(elements.address(), array.byteLength(), elements).readOnly(),
                    Memory.unsafe(pointer.address() + frame.length, bound, pointer), dtype, slowestFirst);
            pointer.capacity(frame.length + length);
            return framed(pointer, frame, new Descriptor(codec, dtype, array.count(), length), Buffers.dataType(dtype));
        } catch (RuntimeException failure) {
            pointer.close();
            throw failure;
        }
    }

    private static byte[] frameOf(Descriptor ours) {
        // JavaCPP takes a length of 0 for "unknown", so an empty payload needs the frame too.
        boolean isNamed = ours.isBuiltIn() && NAMED.contains(ours.codec()) && ours.compressedLength() > 0;
        return isNamed ? new byte[0] : ours.customFrame();
    }

    /** Puts the frame into the room that {@code pointer} has for it before the payload. */
    private static CompressedDataBuffer framed(BytePointer pointer, byte[] frame, Descriptor ours, DataType type) {
        pointer.put(frame, 0, frame.length);
        String name = frame.length == 0 ? ours.codec() : CUSTOM;
        long length = frame.length + ours.compressedLength();
        return new CompressedDataBuffer(pointer, describe(name, ours.isLossless(), type, ours.count(), length));
    }

    /** A compressed array over the buffer's payload, whose elements are of {@code type}. */
    static NdArray wrap(DataBuffer buffer, DataType type, Order order, long... shape) {
        CompressionDescriptor theirs = descriptor(buffer);
        Memory stored = memory(buffer.pointer(), theirs.getCompressedLength());
        String name = theirs.getCompressionAlgorithm();
        Descriptor ours;
        if (name.equals(CUSTOM)) {
            // Nd4j.read leaves two fields unset, so the descriptor is made anew.
            boolean isLossless = theirs.getCompressionType() == CompressionType.LOSSLESS;
            byte[] bytes = new byte[44];
            describe(name, isLossless, type, buffer.length(), stored.length()).toByteBuffer().get(bytes);
            ours = Descriptor.fromBytes(bytes).withoutCustomFrame(stored);
        } else {
            String codec = name.equals(UNIT8) ? "UINT8" : name;
            ours = new Descriptor(Ndpress.shared().codec(codec), Buffers.dtype(type), buffer.length(), stored.length());
        }
        Memory payload = stored.slice(stored.length() - ours.compressedLength(), ours.compressedLength());
        return Ndpress.shared().fromPayload(ours, payload, order, shape);
    }

    static CompressionDescriptor descriptor(DataBuffer buffer) {
        if (!(buffer instanceof CompressedDataBuffer)) {
            throw new IllegalStateException("the buffer is not compressed");
        }
        return ((CompressedDataBuffer) buffer).getCompressionDescriptor();
    }

    private static Memory memory(Pointer pointer, long recorded) {
        long held = pointer.capacity() * pointer.sizeof();
        if (recorded > held) {
            throw new IllegalArgumentException("the payload has " + held + " bytes, but is said to have " + recorded);
        }
        // ND4J's NOOP never records its length.
        return Memory.unsafe(pointer.address(), recorded == 0 ? held : recorded, pointer).readOnly();
    }

    private static CompressionDescriptor describe(
            String name, boolean isLossless, DataType type, long count, long length) {
        DType dtype = Buffers.dtype(type);
        CompressionDescriptor descriptor = new CompressionDescriptor();
        descriptor.setCompressionAlgorithm(name);
        descriptor.setCompressionType(isLossless ? CompressionType.LOSSLESS : CompressionType.LOSSY);
        descriptor.setOriginalDataType(type);
        descriptor.setOriginalElementSize(dtype.size());
        descriptor.setNumberOfElements(count);
        descriptor.setOriginalLength(count * dtype.size());
        descriptor.setCompressedLength(length);
        return descriptor;
    }
}
