package io.ndpress;

/**
 * A failure that is neither a wrong call nor one of I/O. The nested classes tell the kinds apart; an exception of
 * this very class is a bug in ndpress.
 */
public class NdpressException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NdpressException(String message) {
        super(message);
    }

    /** No codec, option, tensor, variable or field has that name. */
    public static final class NotFound extends NdpressException {
        private static final long serialVersionUID = 1;

        NotFound(String message) {
            super(message);
        }
    }

    /** A well-formed request or file that ndpress, or the chosen codec or format, does not handle. */
    public static final class Unsupported extends NdpressException {
        private static final long serialVersionUID = 1;

        Unsupported(String message) {
            super(message);
        }
    }

    /** A payload or a file is damaged, cut short or inconsistent. */
    public static final class Corrupt extends NdpressException {
        private static final long serialVersionUID = 1;

        Corrupt(String message) {
            super(message);
        }
    }

    /** The input is past the setting {@code max_bytes}, a fixed limit, or what a Java array can hold. */
    public static final class Limit extends NdpressException {
        private static final long serialVersionUID = 1;

        Limit(String message) {
            super(message);
        }
    }

    /** Memory could not be allocated. */
    public static final class OutOfMemory extends NdpressException {
        private static final long serialVersionUID = 1;

        OutOfMemory(String message) {
            super(message);
        }
    }

    /** A {@link CustomCodec} threw an exception or broke its contract. */
    public static final class CodecFailure extends NdpressException {
        private static final long serialVersionUID = 1;

        CodecFailure(String message) {
            super(message);
        }
    }
}
