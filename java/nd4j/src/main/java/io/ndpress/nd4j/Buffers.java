package io.ndpress.nd4j;

import io.ndpress.DType;
import io.ndpress.Memory;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.concurrency.AffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.factory.Nd4j;

/** ND4J's plain buffers, element types and layouts, in ndpress's terms. */
final class Buffers {
    private static final Map<DType, DataType> TO_ND4J = Map.ofEntries(
            Map.entry(DType.BOOL, DataType.BOOL),
            Map.entry(DType.INT8, DataType.INT8),
            Map.entry(DType.INT16, DataType.INT16),
            Map.entry(DType.INT32, DataType.INT32),
            Map.entry(DType.INT64, DataType.INT64),
            Map.entry(DType.UINT8, DataType.UINT8),
            Map.entry(DType.UINT16, DataType.UINT16),
            Map.entry(DType.UINT32, DataType.UINT32),
            Map.entry(DType.UINT64, DataType.UINT64),
            Map.entry(DType.FLOAT16, DataType.FLOAT16),
            Map.entry(DType.BFLOAT16, DataType.BFLOAT16),
            Map.entry(DType.FLOAT32, DataType.FLOAT),
            Map.entry(DType.FLOAT64, DataType.DOUBLE));
    private static final Map<DataType, DType> FROM_ND4J = new HashMap<>();

    static {
        TO_ND4J.forEach((ours, theirs) -> FROM_ND4J.put(theirs, ours));
    }

    private Buffers() {}

    static DataType dataType(DType dtype) {
        if (!TO_ND4J.containsKey(dtype)) {
            throw new IllegalArgumentException("ND4J has no type for " + dtype + "; convert the array first");
        }
        return TO_ND4J.get(dtype);
    }

    static DType dtype(DataType type) {
        if (!FROM_ND4J.containsKey(type)) {
            throw new IllegalArgumentException("the elements must be numbers or booleans, but their type is " + type);
        }
        return FROM_ND4J.get(type);
    }

    /** The type that ND4J's ops take the elements for. Unlike {@code dataType()}, it is never COMPRESSED. */
    static DataType elementType(INDArray array) {
        return ArrayOptionsHelper.dataType(array.shapeInfoJava());
    }

    static Order order(char letter) {
        if (letter != 'c' && letter != 'f') {
            throw new IllegalArgumentException("the order is '" + letter + "', but must be 'c' or 'f'");
        }
        return letter == 'c' ? Order.C : Order.F;
    }

    static char letter(Order order) {
        return order == Order.C ? 'c' : 'f';
    }

    /** All of a buffer as a vector, in place. */
    static NdArray wrap(DataBuffer buffer) {
        DType dtype = dtype(buffer.dataType());
        Nd4j.getExecutioner().commit();
        return Ndpress.shared().wrap(memory(buffer), dtype, Order.C, buffer.length());
    }

    /** The elements that {@code array}'s shape and strides pick from {@code buffer}. Closes {@code buffer}. */
    static NdArray view(NdArray buffer, INDArray array) {
        try (buffer) {
            return buffer.strided(array.shape(), array.stride(), 0, order(array.ordering()));
        }
    }

    /** Whether the array is all of its buffer, in its own order. */
    static boolean isDense(INDArray array) {
        long[] shape = array.shape();
        long count = Arrays.stream(shape).reduce(1, (a, b) -> a * b);
        return isDense(shape, array.stride(), order(array.ordering())) && count == array.data().length();
    }

    /** Whether the elements are adjacent, in that order. */
    static boolean isDense(long[] shape, long[] strides, Order order) {
        long next = 1;
        for (int i = 0; i < shape.length; i++) {
            int axis = order == Order.C ? shape.length - 1 - i : i;
            if (shape[axis] > 1 && strides[axis] != next) {
                return false;
            }
            next *= shape[axis];
        }
        return true;
    }

    /**
     * A buffer with the elements of {@code array}, in its order. It is in no workspace, because it may become the
     * buffer of an array that outlives the current one.
     */
    static DataBuffer copyOf(NdArray array) {
        DataBuffer buffer = allocate(array.dtype(), array.count());
        Ndpress.shared().copyArray(array, memory(buffer), array.order());
        Nd4j.getAffinityManager().tagLocation(buffer, AffinityManager.Location.HOST);
        return buffer;
    }

    /** An array over a plain or compressed buffer of {@code type}. */
    static INDArray arrayOver(DataBuffer buffer, DataType type, long[] shape, long[] strides, char order) {
        boolean isCompressed = buffer.dataType() == DataType.COMPRESSED;
        if (!isCompressed && Arrays.stream(shape).anyMatch(size -> size == 0)) {
            // Only this way does the array get ND4J's flag for being empty.
            return Nd4j.create(type, shape, order);
        }
        INDArray array = Nd4j.create(buffer, shape, strides, 0, order, type);
        array.markAsCompressed(isCompressed);
        return array;
    }

    private static DataBuffer allocate(DType dtype, long count) {
        long length = Math.multiplyExact(count, dtype.size());
        boolean isCpu = Nd4j.getExecutioner().type() == OpExecutioner.ExecutionerType.NATIVE_CPU;
        if (isCpu && dtype.isFloat() && length >= HugePages.WORTH_IT) {
            return CpuBuffers.over(new HugePages(length), dataType(dtype), count);
        }
        return Nd4j.getDataBufferFactory().create(dataType(dtype), count, false);
    }

    private static Memory memory(DataBuffer buffer) {
        if (buffer.wasClosed()) {
            throw new IllegalStateException("the array's buffer is closed");
        }
        long length = buffer.length() * dtype(buffer.dataType()).size();
        // Unlike address(), addressPointer() includes a view's offset.
        return Memory.unsafe(length == 0 ? 0 : buffer.addressPointer().address(), length, buffer);
    }
}
