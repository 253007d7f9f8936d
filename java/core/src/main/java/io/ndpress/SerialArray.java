package io.ndpress;

import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;

/** What stands for an {@link NdArray} in an object stream. The class's name and its form are kept for ever. */
final class SerialArray implements Serializable {
    private static final long serialVersionUID = 1;
    private static final String NAME = "array";

    private transient NdArray array;

    SerialArray(NdArray array) {
        this.array = array;
    }

    /** Writes an archive that holds the array alone. */
    private void writeObject(ObjectOutputStream out) throws IOException {
        out.defaultWriteObject();
        try (TensorWriter writer = Ndpress.shared().writer().open(out)) {
            writer.write(NAME, array);
            writer.finish();
        }
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        // The stream reports its end where this object's data ends.
        try (TensorReader reader = Ndpress.shared().reader().set("format", "ndp").set("one_pass", "true").open(in)) {
            reader.next();
            array = reader.read(NAME);
            // Only the step past the last tensor checks the whole archive.
            if (reader.next().isPresent()) {
                throw new InvalidObjectException("a serialized NdArray holds more than one tensor");
            }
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
