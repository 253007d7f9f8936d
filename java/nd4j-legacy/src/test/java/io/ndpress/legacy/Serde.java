package io.ndpress.legacy;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.TensorReader;
import io.ndpress.TensorWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.serde.binary.BinarySerde;

/** The old release's two formats for an array, as each library writes and reads them. */
enum Serde {
    STREAM("nd4j"),
    BINARY("binaryserde");

    private static final String ERA = System.getProperty("nd4j.era");

    private final String format;

    Serde(String format) {
        this.format = format;
    }

    byte[] nd4jWrite(INDArray array) throws IOException {
        if (this == BINARY) {
            ByteBuffer message = BinarySerde.toByteBuffer(array);
            byte[] bytes = new byte[message.remaining()];
            message.get(bytes);
            return bytes;
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Nd4j.write(out, array);
        return out.toByteArray();
    }

    /** Decompressed, as 0.9.1's {@code Nd4j.read} gives it anyway. */
    INDArray nd4jRead(byte[] bytes) throws IOException {
        return Nd4j.getCompressor().decompress(this == STREAM
                ? Nd4j.read(new ByteArrayInputStream(bytes))
                : BinarySerde.toArray(ByteBuffer.allocateDirect(bytes.length).put(bytes)));
    }

    byte[] ndpressWrite(NdArray array) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (TensorWriter writer = Ndpress.shared().writer().set("format", format).set("era", ERA).open(out)) {
            writer.write("array", array);
            writer.finish();
        }
        return out.toByteArray();
    }

    NdArray ndpressRead(byte[] bytes) throws IOException {
        try (TensorReader reader = Ndpress.shared().reader().set("format", format).open(bytes)) {
            return reader.read("array");
        }
    }
}
