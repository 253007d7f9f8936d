package io.ndpress.spark;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import java.util.Random;

/** Arrays that any JVM can make again from a seed. */
final class Samples {
    static final int COUNT = 1 << 19;
    /** Half of each value's bits are zero, so this takes more than leaving those out. */
    static final long MOST_BYTES = (long) (0.45 * COUNT * Float.BYTES);

    private Samples() {}

    /** Weights that were trained as bfloat16. */
    static float[] values(int seed) {
        Random random = new Random(seed);
        float[] values = new float[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = Float.intBitsToFloat(Float.floatToIntBits((float) (random.nextGaussian() * 0.02)) & 0xFFFF0000);
        }
        return values;
    }

    static NdArray array(int seed) {
        return Ndpress.shared().array(values(seed), COUNT / 512, 512);
    }
}
