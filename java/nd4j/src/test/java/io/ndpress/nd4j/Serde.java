package io.ndpress.nd4j;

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

/** ND4J's two formats for an array, as each library writes and reads them. */
enum Serde {
    STREAM("nd4j"),
    BINARY("binaryserde");

    private final String format;

    Serde(String format) {
        this.format = format;
    }

    byte[] nd4jWrite(INDArray array) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        if (this == STREAM) {
            Nd4j.write(out, array);
        } else {
            BinarySerde.writeArrayToOutputStream(array, out);
        }
        return out.toByteArray();
    }

    INDArray nd4jRead(byte[] bytes) {
        return this == STREAM
                ? Nd4j.read(new ByteArrayInputStream(bytes))
                : BinarySerde.toArray(ByteBuffer.wrap(bytes));
    }

    byte[] ndpressWrite(NdArray array) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (TensorWriter writer = Ndpress.shared().writer().set("format", format).open(out)) {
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
