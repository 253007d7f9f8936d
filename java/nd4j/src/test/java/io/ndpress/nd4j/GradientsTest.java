package io.ndpress.nd4j;

import static io.ndpress.nd4j.Samples.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ndpress.DType;
import io.ndpress.Gradients;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.factory.Nd4j;

/** Both libraries send the same gradient messages, keep the same residuals, and decode each other's messages. */
class GradientsTest {
    private static final float THRESHOLD = 2.5f;
    private static final int COUNT = 1000;

    private final Gradients gradients = Ndpress.shared().gradients();
    private final OpExecutioner nd4j = Nd4j.getExecutioner();

    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"})
    void thresholdMessagesAgree(DType dtype) {
        DataType type = Samples.dataType(dtype);
        INDArray residual = Samples.weights(COUNT).castTo(type);
        try (NdArray ourResidual = Nd4jArrays.toNdArray(residual);
                NdArray ours = gradients.encodeThreshold(ourResidual, THRESHOLD)) {
            INDArray theirs = nd4j.thresholdEncode(residual, THRESHOLD);
            assertSameBits(residual, ourResidual);
            assertArrayEquals(withSortedEntries(theirs.toIntVector()), withSortedEntries(ours.toIntArray()));
            assertAddsAs(nd4j.thresholdDecode(Nd4jArrays.toINDArray(ours), Nd4j.zeros(type, COUNT)), theirs, dtype);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"})
    void bitmapMessagesAgree(DType dtype) {
        DataType type = Samples.dataType(dtype);
        INDArray residual = Samples.weights(COUNT).castTo(type);
        try (NdArray ourResidual = Nd4jArrays.toNdArray(residual);
                Gradients.Bitmap ours = gradients.encodeBitmap(ourResidual, THRESHOLD)) {
            INDArray theirs = Nd4j.create(DataType.INT32, COUNT / 16 + 5);
            assertEquals(nd4j.bitmapEncode(residual, theirs, THRESHOLD), ours.steps());
            assertSameBits(residual, ourResidual);
            assertSameBits(theirs, ours.message());
            INDArray decoded = nd4j.bitmapDecode(Nd4jArrays.toINDArray(ours.message()), Nd4j.zeros(type, COUNT));
            assertAddsAs(decoded, theirs, dtype);
        }
    }

    private void assertAddsAs(INDArray expected, INDArray message, DType dtype) {
        try (NdArray words = Nd4jArrays.wrap(message); NdArray target = Ndpress.shared().zeros(dtype, COUNT)) {
            gradients.addMessage(words, target);
            assertSameBits(expected, target);
        }
    }

    /** ND4J's threads emit the entries in any order. */
    private static int[] withSortedEntries(int[] message) {
        Arrays.sort(message, 4, message.length);
        return message;
    }
}
