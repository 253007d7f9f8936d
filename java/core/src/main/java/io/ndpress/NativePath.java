package io.ndpress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.file.Path;

/** Gives paths to the library, which opens files itself. */
final class NativePath {
    private NativePath() {}

    /**
     * The bytes that the operating system knows the path by, or UTF-8 on Windows.
     *
     * <p>A Unix path keeps its bytes, but its string has only those that the locale can decode: under
     * {@code LC_ALL=POSIX}, none beyond ASCII. Its URI has them all, as escapes.
     */
    static byte[] bytesOf(Path path) {
        // This also refuses a path of another file system.
        String text = path.toFile().getPath();
        if (File.separatorChar != '/' || text.chars().allMatch(unit -> unit < 0x80)) {
            return text.getBytes(UTF_8);
        }
        // The URI of a relative path would have the working folder in it, and that of a folder ends with a slash.
        String escaped = Path.of("/").resolve(path).toUri().getRawPath();
        int end = escaped.length() - (escaped.endsWith("/") ? 1 : 0);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int at = path.isAbsolute() ? 0 : 1; at < end; at++) {
            if (escaped.charAt(at) == '%') {
                bytes.write(Integer.parseInt(escaped, at + 1, at + 3, 16));
                at += 2;
            } else {
                bytes.write(escaped.charAt(at));
            }
        }
        return bytes.toByteArray();
    }
}
