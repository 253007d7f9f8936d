package io.ndpress.spark;

import com.esotericsoftware.kryo.Kryo;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import org.apache.spark.serializer.KryoRegistrator;

/**
 * Makes {@link NdArray}s travel compressed in shuffles, serialized caches and broadcasts. Name this class in
 * {@code spark.kryo.registrator}, and {@code org.apache.spark.serializer.KryoSerializer} in {@code spark.serializer}.
 *
 * <p>Nothing is lost: a plain array travels under EXACT and arrives plain, and a compressed one travels as its payload
 * and arrives compressed. The work runs on each JVM's {@link Ndpress#shared()}.
 */
public final class NdpressRegistrator implements KryoRegistrator {
    /** Spark calls this. It does not load the native library. */
    public NdpressRegistrator() {}

    @Override
    public void registerClasses(Kryo kryo) {
        // Kryo numbers classes in this order, and writes the numbers to files. So the list is kept for ever.
        kryo.register(NdArray.class, new ArraySerializer());
        kryo.register(NdArray[].class);
    }
}
