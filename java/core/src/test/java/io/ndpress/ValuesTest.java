package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The classes that describe something, and never change. */
class ValuesTest extends Fixture {
    /** One of each class. All differ between two sizes. */
    private List<Object> values(int size) throws IOException {
        NdArray array = nd.array(weights(size));
        try (TensorReader reader = nd.reader().open(nd.toBytes(array))) {
            return List.of(reader.tensor("array"), TensorFiles.verify(reader), Format.all().get(size),
                    Loss.between(array, nd.compress(array, "INT8")), Planner.tensorStats(array, 0),
                    nd.codec("BOUNDED").with("abs_error", "" + size), new Codec.Option("key", null, "" + size),
                    nd.compress(array).descriptor().orElseThrow(), reader.totals().get(0),
                    reader.statistics("array").orElseThrow(), new Slice(0, size, 1),
                    FrameInfo.of(nd.frames().toFrame(nd.codec("EXACT"), array)));
        }
    }

    @Test
    void thoseWithTheSameContentAreEqualAndAllSayWhatTheyHold() throws IOException {
        List<Object> values = values(2);
        assertEquals(values, values(2));
        assertEquals(values.hashCode(), values(2).hashCode());
        List<Object> others = values(3);
        for (int i = 0; i < values.size(); i++) {
            assertNotEquals(others.get(i), values.get(i));
            assertFalse(values.get(i).toString().contains("@"), values.get(i).toString());
        }
    }

    @Test
    void aLossCountsChangesToAndFromNanAndInfinity() {
        float infinity = Float.POSITIVE_INFINITY;
        Loss loss = Loss.between(nd.array(new float[] {infinity, -infinity, 1, Float.NaN, Float.NaN, Float.NaN}),
                nd.array(new float[] {Float.NaN, Float.NaN, infinity, 0, 0, 0}));
        assertArrayEquals(longs(2, 1, 3, 6),
                longs(loss.becameNan(), loss.becameInfinite(), loss.becameFinite(), loss.nonFiniteChanges()));
    }

    @Test
    void typesAlsoHaveTheNamesThatNd4jGivesThem() {
        assertSame(DType.FLOAT32, DType.FLOAT);
        assertEquals(List.of(DType.FLOAT64, DType.INT64, DType.UINT8, DType.COMPLEX64),
                List.of(DType.of("DOUBLE"), DType.of("long"), DType.of("UBYTE"), DType.of("complex64")));
        assertEquals(DType.FLOAT16, Variable.output("y", DType.BOOL).with("dtype", "HALF").dtype());
        assertFails(NdpressException.NotFound.class, "float32", () -> DType.of("REAL"));
    }

    @Test
    void anOpThatNd4jLacksGetsAWarning() {
        try (Graph graph = nd.graph()) {
            graph.add(Node.of("a", "matmul")).add(Node.of("b", "reduce_sum")).add(Node.of("c", "mat_mul"));
            assertEquals(List.of("node \"c\": ND4J 1.0.0-M2.1 has no op \"mat_mul\", but it has \"matmul\""),
                    graph.warnings());
        }
    }
}
