package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads the jar itself, in class loaders of its own. */
class LoaderTest extends Fixture {
    private static final String LIBRARY = System.mapLibraryName("ndpress_jni");

    @TempDir
    Path folder;

    @AfterEach
    void clearProperties() {
        System.clearProperty("ndpress.tmpdir");
        System.clearProperty("ndpress.library");
    }

    private static URL[] jar() throws IOException {
        return new URL[] {property("test.jar").toUri().toURL()};
    }

    private static Object shared(ClassLoader loader) throws Throwable {
        try {
            return loader.loadClass(Ndpress.class.getName()).getMethod("shared").invoke(null);
        } catch (InvocationTargetException failure) {
            throw failure.getCause();
        }
    }

    /** A call that goes through the library and back. */
    private static void assertWorks(Object context) throws ReflectiveOperationException {
        Object array = context.getClass().getMethod("array", int[].class).invoke(context, new int[] {7});
        assertArrayEquals(new long[] {7}, (long[]) array.getClass().getMethod("toLongArray").invoke(array));
    }

    private Path install() throws IOException {
        try (InputStream library = Ndpress.class.getResourceAsStream(
                "lib/" + System.getProperty("os.arch") + "/" + LIBRARY)) {
            Files.copy(library, folder.resolve(LIBRARY));
        }
        return folder.resolve(LIBRARY);
    }

    @Test
    void twoClassLoadersWorkAtOnceAndLeaveNoFiles() throws Throwable {
        System.setProperty("ndpress.tmpdir", folder.toString());
        try (URLClassLoader first = new URLClassLoader(jar(), null);
                URLClassLoader second = new URLClassLoader(jar(), null)) {
            List<Object> contexts = List.of(shared(first), shared(second));
            assertEquals(List.of(), list(folder));
            for (Object context : contexts) {
                assertWorks(context);
            }
            Method set = contexts.get(0).getClass().getMethod("set", String.class, String.class);
            set.invoke(contexts.get(0), "default_codec", "GZIP");
            assertEquals("FLOAT16",
                    contexts.get(1).getClass().getMethod("get", String.class).invoke(contexts.get(1), "default_codec"));
        }
    }

    @Test
    void anInstalledLibraryServesAgainOnceItsClassLoaderIsGone() throws Throwable {
        System.setProperty("ndpress.tmpdir", folder.resolve("missing").toString());
        System.setProperty("ndpress.library", install().toString());
        URLClassLoader first = new URLClassLoader(jar(), null);
        assertWorks(shared(first));
        try (URLClassLoader second = new URLClassLoader(jar(), null)) {
            assertFails(UnsatisfiedLinkError.class, "another classloader", () -> shared(second));
            first.close();
            first = null;
            collectUntil(() -> {
                try {
                    return shared(second) != null;
                } catch (Throwable stillLoaded) {
                    return false;
                }
            });
            assertWorks(shared(second));
        }
    }

    @Test
    void theLibraryPathIsTriedWhenExtractingFails() throws Throwable {
        System.setProperty("ndpress.tmpdir", folder.resolve("missing").toString());
        String installed = install().toString();
        try (URLClassLoader loader = new URLClassLoader(jar(), null) {
            @Override
            protected String findLibrary(String name) {
                return installed;
            }
        }) {
            assertWorks(shared(loader));
        }
    }

    @Test
    void aFailedLoadSaysWhatWasTriedAndCanBeRepeated() throws Throwable {
        Path missing = folder.resolve("missing");
        try (URLClassLoader loader = new URLClassLoader(jar(), null)) {
            System.setProperty("ndpress.library", missing.toString());
            assertFails(UnsatisfiedLinkError.class, "- ndpress.library, " + missing, () -> shared(loader));
            System.clearProperty("ndpress.library");
            System.setProperty("ndpress.tmpdir", missing.toString());
            for (String part : List.of(LIBRARY + ", extracted to " + missing, "NoSuchFileException",
                    "- java.library.path", System.getProperty("os.arch"), "Set the property ndpress.tmpdir")) {
                assertFails(UnsatisfiedLinkError.class, part, () -> shared(loader));
            }
            Files.createDirectory(missing);
            assertWorks(shared(loader));
        }
    }

    @Test
    void theJarTheBuildAndTheLibraryAreOfOneRelease() throws IOException {
        assertEquals(System.getProperty("test.version"), Ndpress.version());
        assertEquals(Native.version(), Ndpress.version());
        try (JarFile jar = new JarFile(property("test.jar").toFile())) {
            assertNotNull(jar.getEntry("META-INF/LICENSE"));
        }
    }
}
