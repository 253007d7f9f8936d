package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Locales, the temporary folder and the operating system's errors. */
class PlatformTest extends Fixture {
    private static final int ENOENT = 2;
    private static final int ENOTDIR = 20;

    @TempDir
    Path folder;

    /** Writes and reads files whose names are UTF-8 and Latin-1, in the working folder. */
    static final class OddNames {
        public static void main(String[] arguments) throws IOException {
            Ndpress nd = Ndpress.shared();
            Path here = Path.of("").toAbsolutePath();
            for (String escaped : new String[] {"gr%C3%B6%C3%9Fe%20100%25", "gr%F6%DFe"}) {
                Path inner = Files.createDirectory(Path.of(URI.create(here.toUri() + escaped)));
                Path file = inner.resolve(inner.getFileName());
                try (TensorWriter writer = nd.writer().open(here.relativize(file))) {
                    writer.write("a", nd.array(new int[] {1}));
                    writer.finish();
                }
                nd.reader().open(Files.readAllBytes(file)).close();
                nd.reader().open(file).close();
                nd.graph().save(file);
                nd.loadGraph(Files.readAllBytes(file)).close();
            }
        }
    }

    @Test
    void pathsKeepTheirBytesInEveryLocale() throws Exception {
        for (String locale : new String[] {"POSIX", "C.UTF-8"}) {
            ProcessBuilder java = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), OddNames.class.getName());
            java.environment().put("LC_ALL", locale);
            Path working = Files.createDirectory(folder.resolve(locale));
            Process process = java.directory(working.toFile()).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes());
            assertEquals(0, process.waitFor(), output);
            assertEquals(2, list(working).size());
        }
    }

    @Test
    void streamsAreSpooledInJavasTemporaryFolder() throws IOException {
        byte[] archive = nd.toBytes(nd.array(new int[] {1}));
        Path missing = folder.resolve("spools");
        String usual = System.setProperty("java.io.tmpdir", missing.toString());
        try (Ndpress own = Ndpress.create()) {
            assertEquals(missing.toString(), assertThrows(NoSuchFileException.class,
                    () -> own.reader().open(new ByteArrayInputStream(archive))).getFile());
            assertEquals(missing.toString(), assertThrows(NoSuchFileException.class,
                    () -> own.writer().set("format", "npz").open(new ByteArrayOutputStream())).getFile());
            Files.createDirectory(missing);
            own.reader().open(new ByteArrayInputStream(archive)).close();
        } finally {
            System.setProperty("java.io.tmpdir", usual);
        }
    }

    @Test
    void aFailureOfTheSystemHasItsPathAndCode() throws IOException {
        Path absent = folder.resolve("absent");
        NoSuchFileException missing = assertThrows(NoSuchFileException.class, () -> nd.reader().open(absent));
        assertEquals(absent + ": No such file or directory (os error 2)", missing.getMessage());
        assertEquals(ENOENT, assertInstanceOf(OsError.class, missing.getCause()).code());

        Path belowAFile = Files.createFile(absent).resolve("a.ndp");
        FileSystemException failure = assertThrows(FileSystemException.class, () -> nd.reader().open(belowAFile));
        assertEquals(belowAFile.toString(), failure.getFile());
        assertEquals(ENOTDIR, assertInstanceOf(OsError.class, failure.getCause()).code());
    }
}
