package io.ndpress;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native library. A load that failed is tried again by the next call. */
final class Loader {
    /** The release that the library must be of. */
    static final String VERSION = "0.2.0";

    private static final String NAME = "ndpress_jni";
    private static volatile boolean loaded;

    private Loader() {}

    private interface Attempt {
        void run() throws IOException;
    }

    static void load() {
        if (!loaded) {
            loadOnce();
        }
    }

    private static synchronized void loadOnce() {
        String installed = System.getProperty("ndpress.library");
        String folder = System.getProperty("ndpress.tmpdir", System.getProperty("java.io.tmpdir"));
        String resource = "lib/" + System.getProperty("os.arch") + "/" + System.mapLibraryName(NAME);
        StringBuilder tried = new StringBuilder();
        if (installed != null) {
            attempt(tried, "ndpress.library, " + installed,
                    () -> System.load(Path.of(installed).toAbsolutePath().toString()));
        } else {
            attempt(tried, "the jar's " + resource + ", extracted to " + folder, () -> extract(resource, folder));
            attempt(tried, "java.library.path", () -> System.loadLibrary(NAME));
        }
        if (!loaded) {
            throw new UnsatisfiedLinkError("ndpress could not load its native library on "
                    + System.getProperty("os.name") + " " + System.getProperty("os.arch") + ". It tried:" + tried
                    + "\nSet the property ndpress.tmpdir to a folder that is writable and not mounted noexec,"
                    + " or ndpress.library to the path of an installed " + System.mapLibraryName(NAME) + ".");
        }
    }

    private static void attempt(StringBuilder tried, String what, Attempt attempt) {
        if (loaded) {
            return;
        }
        try {
            attempt.run();
            if (!Native.version().equals(VERSION)) {
                throw new UnsatisfiedLinkError("it is of release " + Native.version() + ", not " + VERSION);
            }
            loaded = true;
        } catch (IOException | UnsatisfiedLinkError | IllegalArgumentException | SecurityException failure) {
            tried.append("\n  - ").append(what).append(": ").append(failure);
        }
    }

    /** The JVM gives a file to one class loader only, so each gets a copy of its own. */
    private static void extract(String resource, String folder) throws IOException {
        try (InputStream library = Loader.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new FileNotFoundException("this jar was built for another platform");
            }
            Path copy = Files.createTempFile(Path.of(folder), "ndpress-", "-" + System.mapLibraryName(NAME));
            try {
                try (OutputStream out = Files.newOutputStream(copy)) {
                    library.transferTo(out);
                }
                System.load(copy.toAbsolutePath().toString());
            } finally {
                // Windows does not delete a library that is loaded.
                if (!copy.toFile().delete()) {
                    copy.toFile().deleteOnExit();
                }
            }
        }
    }
}
