package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchiveTest extends Fixture {
    @TempDir
    Path folder;

    private final NdArray row = nd.array(new float[] {1.5f, 300});

    private Path path() {
        return folder.resolve("a.ndp");
    }

    @Test
    void tensorsComeBackAsTheyWentIn() throws IOException {
        try (TensorWriter writer = nd.writer().open(path())) {
            writer.setMetadata("step", "7");
            writer.write("packed", nd.compress(row, "INT8"));
            writer.setCodec(nd.codec("BOUNDED").with("abs_error", "0.25"));
            writer.write("near\0\"\n", row);
            writer.setCodec(null);
            writer.write("exact", row);
            assertEquals(List.of("ndp", true, false),
                    List.of(writer.format(), writer.contains("exact"), writer.contains("other")));
            assertFails(IllegalArgumentException.class, "exact", () -> writer.write("exact", row));
            writer.finish();
            assertFails(IllegalStateException.class, "finished", writer::finish);
        }
        try (TensorReader reader = nd.reader().open(path())) {
            assertEquals(Map.of("step", "7"), reader.members().get(0).metadata());
            assertArrayEquals(new byte[] {1, 127}, reader.read("packed").payload());
            TensorInfo near = reader.tensors().get(1);
            assertEquals(List.of("near\0\"\n", Optional.of("BOUNDED"), Map.of("abs_error", "0.25"), false),
                    List.of(near.name(), near.codec(), near.codecOptions(), near.isLossless()));
            assertTrue(row.equalsWithin(reader.read(near.name()), 0.25));
            assertFalse(reader.read("exact").isCompressed());
            assertEquals("EXACT", reader.readCompressed("exact").descriptor().orElseThrow().codec());
        }
    }

    @Test
    void piecesGoInAndBoxesComeOut() throws IOException {
        try (TensorWriter writer = nd.writer().open(path())) {
            writer.setTile(2, 2);
            writer.begin("field", DType.FLOAT32, Order.C, 3, 3);
            ByteBuffer piece = direct(1f, 2f, 3f, 4f);
            writer.writePiece(piece);
            assertEquals(0, piece.remaining());
            assertFails(IllegalStateException.class, "begun", writer::finish);
            assertFails(IllegalArgumentException.class, "LITTLE_ENDIAN", () -> writer.writePiece(ByteBuffer.allocate(4)));
            writer.writePiece(Memory.of(direct(5f, 6f, 7f, 8f, 9f)));
            writer.end();
            writer.finish();
        }
        try (TensorReader reader = nd.reader().open(path())) {
            long[] start = {1, 1};
            assertArrayEquals(new float[] {5, 6, 8, 9}, reader.readBox("field", start, longs(2, 2)).toFloatArray());
            ByteBuffer dst = ByteBuffer.allocate(60).order(ByteOrder.LITTLE_ENDIAN);
            assertEquals(16, reader.readBoxInto("field", start, longs(2, 2), dst, Order.F));
            assertEquals(36, reader.readInto("field", dst, Order.F));
            assertThrows(IllegalArgumentException.class, () -> reader.readInto("field", dst, Order.C));
            assertEquals(direct(5f, 8f, 6f, 9f, 1f, 4f, 7f, 2f, 5f, 8f, 3f, 6f, 9f), dst.flip());
            assertThrows(IllegalArgumentException.class, () -> reader.readBox("field", start, longs(3, 1)));
        }
    }

    @Test
    void closingWithoutFinishingLeavesNothing() throws IOException {
        try (TensorWriter writer = nd.writer().open(path())) {
            writer.write("row", row);
        }
        assertEquals(List.of(), list(folder));
    }

    @Test
    void whatWasFlushedIsSalvagedAndAppendedTo() throws IOException {
        try (TensorWriter writer = nd.writer().open(path())) {
            writer.write("first", row);
            writer.flush();
        }
        assertThrows(NdpressException.Corrupt.class, () -> nd.reader().open(path()));
        try (TensorReader reader = nd.reader().set("salvage", "true").open(path())) {
            assertTrue(row.equalsWithin(reader.read("first"), 0));
            assertEquals(Optional.empty(), reader.damage().get(0).tensor());
        }
        try (TensorWriter writer = nd.writer().set("append", "true").open(path())) {
            writer.write("second", row);
            writer.finish();
        }
        try (InputStream stream = Files.newInputStream(path());
                TensorReader reader = nd.reader().set("one_pass", "true").open(stream)) {
            assertEquals("first", reader.next().orElseThrow().name());
            assertEquals("second", reader.next().orElseThrow().name());
            assertThrows(IllegalStateException.class, () -> reader.read("first"));
            assertTrue(row.equalsWithin(reader.read("second"), 0));
            assertEquals(Optional.empty(), reader.next());
        }
    }

    @Test
    void failuresOfFilesHaveJavasTypes() throws IOException {
        assertFails(NoSuchFileException.class, "a.ndp", () -> nd.reader().open(path()));
        Files.writeString(path(), "not tensors");
        assertFails(FileAlreadyExistsException.class, "a.ndp", () -> nd.writer().set("overwrite", "false").open(path()));
        assertThrows(NdpressException.Unsupported.class, () -> nd.reader().open(path()));
        assertFails(NdpressException.NotFound.class, "salvage", () -> nd.reader().set("speed", "1").open(path()));
    }

    @Test
    void aStreamsOwnExceptionComesThrough() {
        IOException failure = new IOException("unplugged");
        OutputStream full = new OutputStream() {
            @Override
            public void write(int oneByte) throws IOException {
                throw failure;
            }
        };
        assertSame(failure, assertThrows(IOException.class, () -> nd.toStream(row, full)));
        byte[] archive = nd.toBytes(row);
        for (int length = 0; length < archive.length; length++) {
            InputStream broken = new SequenceInputStream(new ByteArrayInputStream(archive, 0, length), new InputStream() {
                @Override
                public int read() throws IOException {
                    throw failure;
                }
            });
            assertSame(failure, assertThrows(IOException.class, () -> nd.fromStream(broken)), "after " + length);
        }
    }

    @Test
    void aStreamThatOverstatesItsCountIsRefused() {
        InputStream liar = new ByteArrayInputStream(new byte[0]) {
            @Override
            public int readNBytes(byte[] into, int offset, int length) {
                return length + 1;
            }
        };
        assertFails(IOException.class, "into room for", () -> nd.reader().open(liar));
    }

    @Test
    void aListenerHearsOfProgressAndCancels() throws IOException {
        byte[] archive = nd.toBytes(nd.zeros(DType.INT8, 3 << 20));
        List<List<Long>> heard = new ArrayList<>();
        try (TensorReader reader = nd.reader().progress((done, total) -> heard.add(List.of(done, total))).open(archive)) {
            reader.read("array").close();
        }
        assertTrue(heard.size() > 1);
        assertEquals(List.of(3L << 20, 3L << 20), heard.get(heard.size() - 1));

        try (TensorWriter writer = nd.writer().progress((done, total) -> false).open(path())) {
            assertThrows(CancellationException.class, () -> writer.write("row", row));
        }
        RuntimeException thrown = new RuntimeException();
        ProgressListener throwing = (done, total) -> {
            throw thrown;
        };
        try (TensorReader reader = nd.reader().progress(throwing).open(archive)) {
            assertSame(thrown, assertThrows(RuntimeException.class, () -> reader.read("array")));
        }
    }
}
