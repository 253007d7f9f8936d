package io.ndpress.spark;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * Writes an array as an archive in pieces, each after its length, and then a length of 0. So no array is held whole on
 * the heap. Kryo's own chunked streams would flush Spark's file after every piece.
 */
final class ArraySerializer extends Serializer<NdArray> {
    @Override
    public void write(Kryo kryo, Output output, NdArray array) {
        try {
            Ndpress.shared().toStream(array, new PieceWriter(output));
        } catch (IOException failure) {
            throw new KryoException(failure);
        }
        output.writeVarInt(0, true);
    }

    @Override
    public NdArray read(Kryo kryo, Input input, Class<NdArray> type) {
        try {
            return Ndpress.shared().fromStream(new PieceReader(input));
        } catch (IOException failure) {
            throw new KryoException(failure);
        }
    }

    @Override
    public NdArray copy(Kryo kryo, NdArray array) {
        return array.duplicate();
    }

    private static final class PieceWriter extends OutputStream {
        private final Output output;

        PieceWriter(Output output) {
            this.output = output;
        }

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            if (length > 0) {
                output.writeVarInt(length, true);
                output.writeBytes(bytes, offset, length);
            }
        }
    }

    private static final class PieceReader extends InputStream {
        private final Input input;
        private int left;
        private boolean hasEnded;

        PieceReader(Input input) {
            this.input = input;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (left == 0 && !hasEnded) {
                left = nextLength();
                hasEnded = left == 0;
            }
            if (hasEnded) {
                return -1;
            }
            int count = input.read(into, offset, Math.min(left, length));
            if (count < 0) {
                throw cutShort();
            }
            left -= count;
            return count;
        }

        private int nextLength() throws IOException {
            int length;
            try {
                length = input.readVarInt(true);
            } catch (KryoException failure) {
                // Spark takes an underflow for the end of the records, and would drop this one silently.
                boolean isUnderflow = String.valueOf(failure.getMessage()).contains("underflow");
                throw isUnderflow ? cutShort() : new IOException(failure);
            }
            if (length < 0) {
                throw new IOException("a serialized NdArray is damaged: a piece has a negative length");
            }
            return length;
        }

        private static IOException cutShort() {
            return new IOException("a serialized NdArray is cut short");
        }
    }
}
