package io.ndpress.nd4j;

import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import io.ndpress.TensorInfo;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.concurrency.AffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.workspace.WorkspaceUtils;

/**
 * Converts between ND4J's arrays and ndpress's, at any size. Type, shape and order are kept, and a compressed array
 * stays compressed. ND4J's empty array of rank 0 gets the shape {@code [0]}.
 *
 * <pre>{@code
 * try (TensorWriter writer = nd.writer().open(path); NdArray shared = Nd4jArrays.wrap(weights)) {
 *     writer.write("weights", shared);
 *     writer.finish();
 * }
 * try (TensorReader reader = nd.reader().open(path); NdArray read = reader.read("weights")) {
 *     weights = Nd4jArrays.toINDArray(read);
 * }
 * }</pre>
 */
public final class Nd4jArrays {
    private Nd4jArrays() {}

    /** A copy, which stays valid whatever becomes of {@code array}. */
    public static NdArray toNdArray(INDArray array) {
        try (NdArray shared = wrap(array)) {
            return shared.duplicate();
        }
    }

    /**
     * An array over the same memory; only strings are copied. It keeps that memory from the garbage collector, but
     * <b>must be closed before {@code array} is, or its workspace</b>.
     */
    public static NdArray wrap(INDArray array) {
        WorkspaceUtils.assertValidArray(array, "the array cannot be read");
        Order order = Buffers.order(array.ordering());
        if (array.isCompressed()) {
            DataBuffer buffer = array.data();
            // ND4J's NOOP and THRESHOLD may record the type in the shape info alone.
            DataType recorded = Payloads.descriptor(buffer).getOriginalDataType();
            DataType type = recorded != null ? recorded : Buffers.elementType(array);
            return Buffers.isDense(array)
                    ? Payloads.wrap(buffer, type, order, array.shape())
                    : Buffers.view(Payloads.wrap(buffer, type, order, buffer.length()), array);
        }
        if (array.isEmpty()) {
            DType dtype = array.isS() ? DType.UTF8 : Buffers.dtype(array.dataType());
            return Ndpress.shared().zeros(dtype, order, array.rank() == 0 ? new long[] {0} : array.shape());
        }
        if (array.isS()) {
            String[] strings = LongStream.range(0, array.length()).mapToObj(array::getString).toArray(String[]::new);
            return Buffers.view(Ndpress.shared().array(strings), array);
        }
        Nd4j.getAffinityManager().ensureLocation(array, AffinityManager.Location.HOST);
        return Buffers.view(Buffers.wrap(array.data()), array);
    }

    /**
     * A copy, in no workspace. Strings come plain and row-major, and a view of a compressed array comes plain.
     *
     * @throws IllegalArgumentException if ND4J lacks the element type
     */
    public static INDArray toINDArray(NdArray array) {
        long[] shape = array.shape();
        if (array.dtype() == DType.UTF8) {
            return strings(array);
        }
        DataType type = Buffers.dataType(array.dtype());
        char order = Buffers.letter(array.order());
        if (array.isCompressed() && !array.isView()) {
            return Buffers.arrayOver(Payloads.copyOf(array), type, shape, array.strides(), order);
        }
        return Buffers.arrayOver(Buffers.copyOf(array), type, shape, Nd4j.getStrides(shape, order), order);
    }

    /**
     * The one tensor in a file of any format that ndpress tells by its content. Unlike {@code Nd4j.read}, it opens the
     * compressed arrays of ND4J up to 1.0.0-beta3. An array that was written compressed comes compressed.
     *
     * @throws IllegalArgumentException if the file has no tensor or several
     */
    public static INDArray read(Path path) throws IOException {
        try (TensorReader reader = Ndpress.shared().reader().open(path)) {
            List<TensorInfo> tensors = reader.tensors();
            if (tensors.size() != 1) {
                throw new IllegalArgumentException(
                        path + " has " + tensors.size() + " tensors, not one; pick from them with a TensorReader");
            }
            try (NdArray array = reader.read(tensors.get(0).fullName())) {
                return toINDArray(array);
            }
        }
    }

    /**
     * Writes a file with one tensor, called {@code array}, and loses nothing. The extension picks the format:
     * {@code .bin} is that of {@code Nd4j.write}, and the default is an {@code .ndp} archive. The file appears whole or
     * not at all, and replaces any other.
     */
    public static void write(INDArray array, Path path) throws IOException {
        try (NdArray shared = wrap(array); TensorWriter writer = Ndpress.shared().writer().open(path)) {
            writer.write("array", shared);
            writer.finish();
        }
    }

    /** Both libraries lay strings out alike. ND4J's own constructors would keep one byte of each character. */
    private static INDArray strings(NdArray array) {
        ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(array.byteLength())).order(ByteOrder.LITTLE_ENDIAN);
        array.copyTo(bytes, Order.C);
        DataBuffer buffer = Nd4j.getDataBufferFactory().createUtf8Buffer(bytes.array(), array.count());
        return Buffers.arrayOver(buffer, DataType.UTF8, array.shape(), Nd4j.getStrides(array.shape(), 'c'), 'c');
    }
}
