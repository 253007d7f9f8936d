package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** Gives each test a context with two threads. Small arrays are left to the garbage collector. */
abstract class Fixture {
    final Ndpress nd = Ndpress.create().set("threads", "2");

    @AfterEach
    void closeContext() {
        nd.close();
    }

    static float[] weights(int count) {
        Random random = new Random(count);
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = (float) (random.nextGaussian() * 0.02);
        }
        return values;
    }

    static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer direct(float... values) {
        ByteBuffer buffer = direct(values.length * Float.BYTES);
        buffer.asFloatBuffer().put(values);
        return buffer;
    }

    static <T extends Throwable> T assertFails(Class<T> type, String part, Executable call) {
        T thrown = assertThrows(type, call);
        assertTrue(thrown.getMessage().contains(part), thrown.getMessage());
        return thrown;
    }
}
