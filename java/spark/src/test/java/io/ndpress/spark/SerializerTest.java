package io.ndpress.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.KryoException;
import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Order;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.SerializerInstance;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** Through Spark's own serializer, without a cluster. */
class SerializerTest {
    private static final ClassTag<Object> ANY = ClassTag.Any();

    private final SparkConf conf = Cluster.kryo().set("spark.kryo.registrationRequired", "true");
    private final Ndpress nd = Ndpress.shared();
    private final NdArray matrix = nd.array(new float[] {1, 2, 3, 4, -0f, Float.NaN}, 2, 3);

    private SerializerInstance serializer(boolean unsafe) {
        return new KryoSerializer(conf.set("spark.kryo.unsafe", String.valueOf(unsafe))).newInstance();
    }

    private static byte[] write(SerializerInstance serializer, Object... records) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (SerializationStream stream = serializer.serializeStream(bytes)) {
            Arrays.stream(records).forEach(record -> stream.writeObject(record, ANY));
        }
        return bytes.toByteArray();
    }

    private static Iterator<Object> read(SerializerInstance serializer, byte[] bytes) {
        return serializer.deserializeStream(new ByteArrayInputStream(bytes)).asIterator();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyKindOfArrayComesBackAmongOtherRecords(boolean unsafe) {
        NdArray[] arrays = {matrix, matrix.duplicate(Order.F), matrix.slice(1, 2, 2, -2), nd.compress(matrix, "INT8"),
            nd.zeros(DType.BOOL), nd.zeros(DType.INT64, 3, 0), nd.array(new String[] {"a", "\u00e9"}),
            Samples.array(1)};
        SerializerInstance serializer = serializer(unsafe);
        byte[] bytes = write(serializer, arrays, "between", new NdArray[] {matrix, null, matrix});
        Iterator<Object> records = read(serializer, bytes);
        NdArray[] copies = (NdArray[]) records.next();
        for (int i = 0; i < arrays.length; i++) {
            assertEquals(arrays[i].toString(), copies[i].toString());
            assertEquals(arrays[i].isCompressed(), copies[i].isCompressed());
            assertTrue(arrays[i].equalsWithin(copies[i], 0), "array " + i);
        }
        assertArrayEquals(new float[] {1, 2, 3, 4, -0f, Float.NaN}, copies[0].toFloatArray());
        assertEquals(Order.F, copies[1].order());
        assertArrayEquals(new byte[] {1, 2, 3, 4, 0, 0}, copies[3].payload());
        assertEquals("between", records.next());
        NdArray[] repeated = (NdArray[]) records.next();
        assertNull(repeated[1]);
        assertSame(repeated[0], repeated[2]);
        assertFalse(records.hasNext());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTaskResultComesBack(boolean unsafe) {
        SerializerInstance serializer = serializer(unsafe);
        ByteBuffer bytes = serializer.serialize(Samples.array(2), ANY);
        assertTrue(bytes.remaining() < Samples.MOST_BYTES);
        assertArrayEquals(Samples.values(2), ((NdArray) serializer.deserialize(bytes, ANY)).toFloatArray());
    }

    @Test
    void aResultPastKryosBufferGetsSparksAdvice() {
        conf.set("spark.kryoserializer.buffer.max", "1m");
        NdArray[] arrays = {Samples.array(1), Samples.array(2)};
        SparkException failure = assertThrows(SparkException.class, () -> serializer(true).serialize(arrays, ANY));
        assertTrue(failure.getMessage().contains("spark.kryoserializer.buffer.max"), failure.getMessage());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCutOrDamagedArrayIsNotTakenForTheEnd(boolean unsafe) {
        SerializerInstance serializer = serializer(unsafe);
        byte[] bytes = write(serializer, matrix);
        // What comes before is Kryo's: the number of the class, and a mark that the object is new.
        int start = write(serializer, (Object) new NdArray[0]).length - 1;
        for (int at = start; at < bytes.length; at++) {
            byte[] cut = Arrays.copyOf(bytes, at);
            assertThrows(KryoException.class, () -> read(serializer, cut).hasNext(), at + " bytes");
            byte[] damaged = bytes.clone();
            damaged[at] ^= 0x10;
            assertThrows(RuntimeException.class, () -> read(serializer, damaged).hasNext(), "byte " + at);
        }
    }

    @Test
    void kryosCopySharesNothing() {
        NdArray copy = new KryoSerializer(conf).newKryo().copy(matrix);
        matrix.assign(9);
        assertEquals(1, copy.getDouble(0, 0));
    }
}
