package io.ndpress.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.bytedeco.javacpp.BytePointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/** Arrays with the same bits in both libraries, made and compared without the plug-in. */
final class Samples {
    static final String TYPES = "io.ndpress.nd4j.Samples#types";

    private Samples() {}

    /** Each of ND4J's element types but strings. */
    static List<DType> types() {
        return List.of(DType.BOOL, DType.INT8, DType.INT16, DType.INT32, DType.INT64, DType.UINT8, DType.UINT16,
                DType.UINT32, DType.UINT64, DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64);
    }

    /** Both libraries number the types as SameDiff does. */
    static DataType dataType(DType dtype) {
        return DataType.fromInt(List.of(1, 7, 8, 9, 10, 11, 12, 13, 14, 3, 17, 5, 6).get(types().indexOf(dtype)));
    }

    static INDArray theirs(DType dtype, char order, long... shape) {
        INDArray array = Nd4j.createUninitialized(dataType(dtype), shape, order);
        new BytePointer(array.data().addressPointer()).put(elements(dtype, shape));
        return array;
    }

    static NdArray ours(DType dtype, char order, long... shape) {
        ByteBuffer elements = ByteBuffer.wrap(elements(dtype, shape)).order(ByteOrder.LITTLE_ENDIAN);
        return Ndpress.shared().array(elements, dtype, order == 'c' ? Order.C : Order.F, shape);
    }

    /** Float32 values of a weight's size, which every lossy codec takes. */
    static INDArray weights(long... shape) {
        double[] values = new Random(2).doubles(count(shape), -4, 4).toArray();
        return Nd4j.createFromArray(values).reshape(shape).castTo(DataType.FLOAT);
    }

    static CompressionDescriptor descriptor(INDArray compressed) {
        return ((CompressedDataBuffer) compressed.data()).getCompressionDescriptor();
    }

    static byte[] payload(INDArray compressed) {
        byte[] bytes = new byte[(int) compressed.data().pointer().capacity()];
        new BytePointer(compressed.data().pointer()).get(bytes);
        return bytes;
    }

    static void assertSameBits(INDArray expected, INDArray actual) {
        assertEquals(expected.dataType(), actual.dataType());
        assertArrayEquals(expected.shape(), actual.shape());
        assertArrayEquals(bits(expected), bits(actual));
    }

    static void assertSameBits(INDArray expected, NdArray actual) {
        assertEquals(expected.dataType(), dataType(actual.dtype()));
        assertArrayEquals(expected.shape(), actual.shape());
        ByteBuffer bytes = ByteBuffer.allocate((int) actual.byteLength()).order(ByteOrder.LITTLE_ENDIAN);
        actual.copyTo(bytes, Order.C);
        assertArrayEquals(bits(expected), bytes.array());
    }

    /** In row-major order. ND4J's own copies and getters take some types through a float. */
    private static byte[] bits(INDArray array) {
        int width = array.dataType().width();
        byte[] bytes = new byte[(int) array.length() * width];
        BytePointer elements = array.isEmpty() ? null : new BytePointer(array.data().addressPointer());
        for (int i = 0; i < array.length(); i++) {
            long position = 0;
            long rest = i;
            for (int axis = array.rank() - 1; axis >= 0; axis--) {
                position += rest % array.size(axis) * array.stride()[axis];
                rest /= array.size(axis);
            }
            elements.position(position * width).get(bytes, i * width, width);
        }
        return bytes;
    }

    /** Random bits, but no NaN, whose payload ND4J's writers drop. */
    private static byte[] elements(DType dtype, long[] shape) {
        byte[] bytes = new byte[(int) count(shape) * dtype.size()];
        new Random(1).nextBytes(bytes);
        byte keptOfTopByte = (byte) (dtype == DType.BOOL ? 1 : dtype.isFloat() ? ~0x10 : ~0);
        for (int top = dtype.size() - 1; top < bytes.length; top += dtype.size()) {
            bytes[top] &= keptOfTopByte;
        }
        return bytes;
    }

    private static long count(long[] shape) {
        return Arrays.stream(shape).reduce(1, Math::multiplyExact);
    }
}
