package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class CustomCodecTest extends Fixture {
    /** Writes a key, and then every byte xored with it. */
    private static class Xor implements CustomCodec {
        @Override
        public String name() {
            return "xor";
        }

        @Override
        public boolean isLossless() {
            return true;
        }

        @Override
        public List<Codec.Option> options() {
            return List.of(new Codec.Option("key", "1", "the byte to xor with"));
        }

        @Override
        public void configure(String key, String value) {
            Byte.parseByte(value);
        }

        @Override
        public long bound(Job job) {
            return 1 + job.count() * job.dtype().size();
        }

        @Override
        public void encode(Job job, ByteBuffer elements, ByteBuffer payload) {
            byte key = Byte.parseByte(job.options().getOrDefault("key", "1"));
            xor(key, elements, payload.put(key));
        }

        @Override
        public void decode(Job job, ByteBuffer payload, ByteBuffer elements) {
            xor(payload.get(), payload, elements);
        }

        private static void xor(byte key, ByteBuffer src, ByteBuffer dst) {
            while (src.hasRemaining()) {
                dst.put((byte) (src.get() ^ key));
            }
        }
    }

    @Test
    void aCodecIsListedConfiguredAndRun() {
        nd.register(new Xor());
        Codec xor = nd.codecs().get(nd.codecs().size() - 1);
        assertEquals(List.of("XOR", false, Optional.of("1")), List.of(xor.name(), xor.isBuiltIn(), xor.get("key")));
        NdArray small = xor.with("key", "3").compress(nd.array(new byte[] {1, 2}));
        assertArrayEquals(new byte[] {3, 2, 1}, small.payload());
        assertArrayEquals(new byte[] {1, 2}, small.toByteArray());
        assertInstanceOf(NumberFormatException.class,
                assertFails(IllegalArgumentException.class, "300", () -> xor.with("key", "300")).getCause());
        assertFails(IllegalStateException.class, "XOR", () -> nd.register(new Xor()));
    }

    @Test
    void thePoolsThreadsCallItToo() {
        CountDownLatch twoThreads = new CountDownLatch(2);
        nd.register(new Xor() {
            @Override
            public void encode(Job job, ByteBuffer elements, ByteBuffer payload) {
                twoThreads.countDown();
                await(twoThreads);
                super.encode(job, elements, payload);
            }
        });
        float[] values = weights(1 << 20);
        byte[] archive = nd.toBytes(nd.array(values), nd.codec("XOR"));
        assertArrayEquals(values, nd.fromBytes(archive).toFloatArray());
        assertFails(NdpressException.class, "XOR", () -> Ndpress.shared().fromBytes(archive));
    }

    @Test
    void anExceptionIsTheCauseAndChangesNothing() {
        RuntimeException thrown = new RuntimeException("no luck");
        nd.register(new Xor() {
            @Override
            public void encode(Job job, ByteBuffer elements, ByteBuffer payload) {
                throw thrown;
            }
        });
        NdArray array = nd.array(weights(1 << 20));
        Codec xor = nd.codec("XOR");
        assertSame(thrown,
                assertFails(NdpressException.CodecFailure.class, "no luck", () -> xor.compressInPlace(array)).getCause());
        assertFalse(array.isCompressed());
        assertFails(NdpressException.CodecFailure.class, "no luck", () -> nd.toBytes(array, xor));
    }

    @Test
    void aDecoderThatStopsEarlyIsCaught() {
        nd.register(new Xor() {
            @Override
            public void decode(Job job, ByteBuffer payload, ByteBuffer elements) {
                elements.put(payload.get());
            }
        });
        NdArray small = nd.compress(nd.array(new int[1]), "XOR");
        assertFails(NdpressException.CodecFailure.class, "wrote 1 of 4", small::toIntArray);
    }
}
