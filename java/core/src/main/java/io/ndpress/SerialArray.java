package io.ndpress;

import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;

/** What stands for an {@link NdArray} in an object stream. The class's name and its form are kept for ever. */
final class SerialArray implements Serializable {
    private static final long serialVersionUID = 1;

    private transient NdArray array;

    SerialArray(NdArray array) {
        this.array = array;
    }

    /** Writes an archive that holds the array alone. */
    private void writeObject(ObjectOutputStream out) throws IOException {
        out.defaultWriteObject();
        Ndpress.shared().toStream(array, out);
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        try {
            // The stream reports its end where this object's data ends.
            array = Ndpress.shared().fromStream(in);
        } catch (NdpressException | IllegalArgumentException | IllegalStateException cause) {
            String message = "a serialized NdArray cannot be read: " + cause.getMessage();
            throw (IOException) new InvalidObjectException(message).initCause(cause);
        }
    }

    private Object readResolve() throws InvalidObjectException {
        if (array == null) {
            throw new InvalidObjectException("a serialized NdArray has no data");
        }
        return array;
    }
}
