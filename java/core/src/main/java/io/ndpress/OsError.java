package io.ndpress;

import java.io.IOException;

/**
 * The {@linkplain Throwable#getCause() cause} of an {@link IOException} that the operating system reported. If the
 * failure concerns a file, that exception is a {@link java.nio.file.FileSystemException} with the file's path.
 */
public final class OsError extends IOException {
    private static final long serialVersionUID = 1;

    /** The operating system's number. */
    private final int code;

    OsError(int code) {
        super("os error " + code);
        this.code = code;
    }

    /** The operating system's own number for the failure, such as an {@code errno}. */
    public int code() {
        return code;
    }
}
