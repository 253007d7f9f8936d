package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamConstants;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SerializationTest extends Fixture {
    private final NdArray matrix = nd.array(new float[] {1, 2, 3, 4, 5, Float.NaN}, 2, 3);

    private static byte[] serialize(Object object) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return bytes.toByteArray();
    }

    private static Object deserialize(byte[] bytes) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
    }

    /** An object stream with one object of that class, whose own data is {@code data}, by the JDK's specification. */
    private static byte[] objectStream(String className, byte[] data) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeShort(ObjectStreamConstants.STREAM_MAGIC);
        out.writeShort(ObjectStreamConstants.STREAM_VERSION);
        out.write(new byte[] {ObjectStreamConstants.TC_OBJECT, ObjectStreamConstants.TC_CLASSDESC});
        out.writeUTF(className);
        out.writeLong(1);
        out.write(ObjectStreamConstants.SC_SERIALIZABLE | (data == null ? 0 : ObjectStreamConstants.SC_WRITE_METHOD));
        out.writeShort(0);
        out.write(new byte[] {ObjectStreamConstants.TC_ENDBLOCKDATA, ObjectStreamConstants.TC_NULL});
        if (data != null) {
            out.write(ObjectStreamConstants.TC_BLOCKDATALONG);
            out.writeInt(data.length);
            out.write(data);
            out.write(ObjectStreamConstants.TC_ENDBLOCKDATA);
        }
        return bytes.toByteArray();
    }

    private static Object deserializeArchive(byte[] archive) throws IOException, ClassNotFoundException {
        return deserialize(objectStream("io.ndpress.SerialArray", archive));
    }

    @Test
    void arraysTravelAmongOtherObjects() throws Exception {
        List<NdArray> arrays = List.of(matrix, matrix.duplicate(Order.F), matrix.slice(1, 2, 2, -2),
                nd.compress(matrix, "INT8"), nd.compress(matrix, "INT8").tensorAlong(1, 1), nd.zeros(DType.BOOL),
                nd.zeros(DType.INT64, 3, 0), nd.array(new String[] {"a", "\u00e9"}));
        List<?> back = (List<?>) deserialize(serialize(List.of(arrays, "end", matrix)));
        List<?> copies = (List<?>) back.get(0);
        for (int i = 0; i < arrays.size(); i++) {
            NdArray copy = (NdArray) copies.get(i);
            assertEquals(arrays.get(i).toString(), copy.toString());
            assertTrue(arrays.get(i).equalsWithin(copy, 0), "array " + i);
        }
        assertEquals(Order.F, ((NdArray) copies.get(1)).order());
        assertArrayEquals(new byte[] {1, 2, 3, 4, 5, 0}, ((NdArray) copies.get(3)).payload());
        assertEquals("end", back.get(1));
        assertSame(copies.get(0), back.get(2));
    }

    @Test
    void weightsShrinkAndLoseNothing() throws Exception {
        float[] values = weights(1 << 20);
        byte[] bytes;
        try (NdArray array = nd.array(values)) {
            bytes = serialize(array);
        }
        assertTrue(bytes.length < 0.9 * Float.BYTES * values.length);
        assertArrayEquals(values, ((NdArray) deserialize(bytes)).toFloatArray());
    }

    @Test
    void theFormIsAnArchiveAndNothingElse() throws Exception {
        assertArrayEquals(serialize(matrix), serialize(matrix.duplicate()));
        assertTrue(matrix.equalsWithin((NdArray) deserializeArchive(nd.toBytes(matrix)), 0));
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        nd.toStream(matrix, stream);
        assertArrayEquals(nd.toBytes(matrix), stream.toByteArray());
    }

    @Test
    void everyDamagedOrMissingByteIsRefused() {
        byte[] archive = nd.toBytes(matrix);
        for (int at = 0; at < archive.length; at++) {
            byte[] damaged = archive.clone();
            damaged[at] ^= 0x10;
            assertThrows(InvalidObjectException.class, () -> deserializeArchive(damaged), "byte " + at);
            byte[] cut = Arrays.copyOf(archive, at);
            assertThrows(InvalidObjectException.class, () -> deserializeArchive(cut), at + " bytes");
        }
        assertThrows(InvalidObjectException.class, () -> deserializeArchive(Arrays.copyOf(archive, archive.length + 1)));
    }

    @Test
    void forgedObjectsAreRefused() throws IOException {
        assertFails(InvalidObjectException.class, "never", () -> deserialize(objectStream("io.ndpress.NdArray", null)));
        assertThrows(InvalidObjectException.class, () -> deserializeArchive(null));
        for (List<String> names : List.of(List.<String>of(), List.of("array", "more"))) {
            ByteArrayOutputStream archive = new ByteArrayOutputStream();
            try (TensorWriter writer = nd.writer().open(archive)) {
                for (String name : names) {
                    writer.write(name, matrix);
                }
                writer.finish();
            }
            assertFails(InvalidObjectException.class, "tensor", () -> deserializeArchive(archive.toByteArray()));
        }
    }

    @Test
    void aBombKeepsToMaxBytes() throws IOException {
        byte[] bomb = serialize(nd.zeros(DType.INT8, 8 << 20));
        assertTrue(bomb.length < 10_000);
        String usual = Ndpress.shared().get("max_bytes");
        Ndpress.shared().set("max_bytes", "4000000");
        try {
            assertFails(InvalidObjectException.class, "max_bytes", () -> deserialize(bomb));
        } finally {
            Ndpress.shared().set("max_bytes", usual);
        }
    }
}
