package io.ndpress;

import java.util.List;

/** One tensor of a task's {@linkplain TensorFiles.Report report}. */
public final class TensorReport extends ValueObject {
    private final TensorInfo info;
    private final Loss loss;
    private final boolean isRounded;

    TensorReport(Wire wire) {
        info = new TensorInfo(wire);
        loss = new Loss(wire);
        isRounded = wire.flag();
    }

    /** The tensor as it is stored: in the input of {@code decompress} and {@code verify}, and otherwise in the output. */
    public TensorInfo info() {
        return info;
    }

    /** What this task lost of it. */
    public Loss loss() {
        return loss;
    }

    /** Whether this task gave it a lossy codec or another type, even if that lost nothing. */
    public boolean isRounded() {
        return isRounded;
    }

    @Override
    public String toString() {
        return isRounded ? info + ", " + loss : info.toString();
    }

    @Override
    List<Object> fields() {
        return List.of(info, loss, isRounded);
    }
}
