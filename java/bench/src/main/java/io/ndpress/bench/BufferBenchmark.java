package io.ndpress.bench;

import io.ndpress.Codec;
import io.ndpress.DType;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import io.ndpress.TensorInfo;
import io.ndpress.TensorReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** EXACT on one thread between direct buffers: what {@code ndpress bench} measures without a JVM. */
@State(Scope.Benchmark)
public class BufferBenchmark {
    /** A file with one tensor. */
    @Param("")
    public String tensor;

    private Codec exact;
    private DType dtype;
    private long[] shape;
    private ByteBuffer plain;
    private ByteBuffer payload;
    private ByteBuffer decoded;

    @Setup
    public void load() throws IOException {
        exact = Ndpress.shared().set("threads", "1").codec("EXACT");
        try (TensorReader reader = Ndpress.shared().reader().open(Path.of(tensor))) {
            TensorInfo info = reader.tensors().get(0);
            dtype = info.dtype();
            shape = info.shape();
            plain = allocate(info.byteLength());
            reader.readInto(info.name(), plain, Order.C);
        }
        payload = allocate(exact.bound(dtype, shape));
        decoded = allocate(plain.capacity());
        compress();
    }

    @Benchmark
    public int compress() {
        int length = exact.encode(plain.clear(), payload.clear(), dtype, shape);
        payload.flip();
        return length;
    }

    @Benchmark
    public int decompress() {
        return exact.decode(payload.rewind(), decoded.clear(), dtype, shape);
    }

    @TearDown
    public void checkTheRoundTrip() {
        decompress();
        if (!decoded.clear().equals(plain.clear())) {
            throw new IllegalStateException("the round trip changed the data");
        }
    }

    private static ByteBuffer allocate(long bytes) {
        return ByteBuffer.allocateDirect(Math.toIntExact(bytes)).order(ByteOrder.LITTLE_ENDIAN);
    }
}
