package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RangeSourceTest extends Fixture {
    @Test
    void aTensorTakesOneRequestAfterOpening() throws IOException {
        NdArray weights = nd.array(weights(1_000_000));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (TensorWriter writer = nd.writer().open(out)) {
            writer.write("weights", weights);
            writer.finish();
        }
        byte[] file = out.toByteArray();
        AtomicInteger requests = new AtomicInteger();
        RangeSource source = (offset, length) -> {
            requests.incrementAndGet();
            return CompletableFuture.supplyAsync(() -> Arrays.copyOfRange(file, (int) offset, (int) offset + length));
        };
        try (TensorReader reader = nd.reader().open(source, file.length)) {
            assertEquals(2, requests.get());
            assertTrue(weights.equalsWithin(reader.read("weights"), 0));
            assertEquals(3, requests.get());
        }
    }

    @Test
    void aFailedOrShortRangeIsAnIoException() {
        RangeSource failing = (offset, length) -> CompletableFuture.failedFuture(new IOException("no route"));
        assertFails(IOException.class, "no route", () -> nd.reader().open(failing, 100));
        RangeSource cut = (offset, length) -> CompletableFuture.completedFuture(new byte[length - 1]);
        assertFails(IOException.class, "99 bytes", () -> nd.reader().open(cut, 100));
        RangeSource absent = (offset, length) -> CompletableFuture.completedFuture(null);
        assertFails(IOException.class, "0 bytes", () -> nd.reader().open(absent, 100));
    }
}
