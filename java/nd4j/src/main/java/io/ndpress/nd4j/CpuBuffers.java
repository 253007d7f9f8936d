package io.ndpress.nd4j;

import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.ShortPointer;
import org.bytedeco.javacpp.indexer.Bfloat16Indexer;
import org.bytedeco.javacpp.indexer.DoubleIndexer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.bytedeco.javacpp.indexer.HalfIndexer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.cpu.nativecpu.buffer.BFloat16Buffer;
import org.nd4j.linalg.cpu.nativecpu.buffer.DoubleBuffer;
import org.nd4j.linalg.cpu.nativecpu.buffer.FloatBuffer;
import org.nd4j.linalg.cpu.nativecpu.buffer.HalfBuffer;

/**
 * Float buffers of ND4J's CPU back end over {@link HugePages}. This class loads only beside that back end.
 *
 * <p>A buffer that ND4J's factory makes over a pointer would leave it to the garbage collector even when it is closed.
 */
final class CpuBuffers {
    private CpuBuffers() {}

    /** Takes over {@code memory}, which has room for {@code count} elements of one of the four float types. */
    static DataBuffer over(Pointer memory, DataType type, long count) {
        switch (type) {
            case DOUBLE:
                return new Doubles(memory, new DoublePointer(memory).capacity(count));
            case FLOAT:
                return new Floats(memory, new FloatPointer(memory).capacity(count));
            case HALF:
                return new Halves(memory, new ShortPointer(memory).capacity(count));
            case BFLOAT16:
                return new Bfloats(memory, new ShortPointer(memory).capacity(count));
            default:
                throw new IllegalArgumentException(type + " is no float type");
        }
    }

    @SuppressWarnings("serial") // An INDArray serializes the elements, not the buffer.
    private static final class Doubles extends DoubleBuffer {
        private final transient Pointer memory;

        Doubles(Pointer memory, DoublePointer elements) {
            super(elements, DoubleIndexer.create(elements), elements.capacity());
            this.memory = memory;
        }

        @Override
        protected void release() {
            super.release();
            memory.close();
        }
    }

    @SuppressWarnings("serial")
    private static final class Floats extends FloatBuffer {
        private final transient Pointer memory;

        Floats(Pointer memory, FloatPointer elements) {
            super(elements, FloatIndexer.create(elements), elements.capacity());
            this.memory = memory;
        }

        @Override
        protected void release() {
            super.release();
            memory.close();
        }
    }

    @SuppressWarnings("serial")
    private static final class Halves extends HalfBuffer {
        private final transient Pointer memory;

        Halves(Pointer memory, ShortPointer elements) {
            super(elements, HalfIndexer.create(elements), elements.capacity());
            this.memory = memory;
        }

        @Override
        protected void release() {
            super.release();
            memory.close();
        }
    }

    @SuppressWarnings("serial")
    private static final class Bfloats extends BFloat16Buffer {
        private final transient Pointer memory;

        Bfloats(Pointer memory, ShortPointer elements) {
            super(elements, Bfloat16Indexer.create(elements), elements.capacity());
            this.memory = memory;
        }

        @Override
        protected void release() {
            super.release();
            memory.close();
        }
    }
}
