package io.ndpress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles the Java blocks of the manual against a copy of the jar, and runs them in a JVM that has nothing else.
 *
 * <p>A block is a run of statements. In it, a line such as {@code array.rank();  // 2} is checked against its comment.
 */
class ExamplesTest extends Fixture {
    private static final Pattern BLOCK = Pattern.compile("^```java\\R(.*?)^```", Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern CLAIM = Pattern.compile("^ *([\\w.]+\\(.*\\)); +// (.*)$", Pattern.MULTILINE);
    private static final String IMPORTS = "import io.ndpress.*; import java.io.*; import java.nio.*;"
            + " import java.nio.channels.*; import java.nio.file.*; import java.util.*;\n";
    private static final String CHECK = "static void check(Object value, String claim) {\n"
            + "String shown = Arrays.deepToString(new Object[] {value});\n"
            + "if (!shown.equals('[' + claim + ']')) throw new AssertionError(shown + \" is not \" + claim);\n"
            + "System.out.println(claim);\n}\n";

    @TempDir
    Path folder;

    @Test
    void theManualsExamplesRunFromTheJarAlone() throws Exception {
        StringBuilder source = new StringBuilder(IMPORTS + "public class Examples {\n" + CHECK);
        source.append("public static void main(String[] arguments) throws Exception {\n");
        StringBuilder claims = new StringBuilder();
        for (String page : List.of("README.md", "docs/java.md")) {
            // The Spark module runs the example of its own section.
            String text = Files.readString(property("test.checkout").resolve(page));
            Matcher blocks = BLOCK.matcher(text.replaceFirst("(?ms)^## Spark$.*?(?=^## |\\z)", ""));
            while (blocks.find()) {
                CLAIM.matcher(blocks.group(1)).results().forEach(claim -> claims.append(claim.group(2)).append('\n'));
                String checked = CLAIM.matcher(blocks.group(1)).replaceAll("check($1, \"$2\");");
                source.append("{\n").append(checked).append("}\n");
            }
        }
        assertTrue(claims.toString().startsWith("true\n[1.0, 127.0, -3.0]\n"), "the first example is missing");

        Path jar = Files.copy(property("test.jar"), folder.resolve("ndpress.jar"));
        Path file = Files.writeString(folder.resolve("Examples.java"), source.append("}}\n"));
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, messages, messages, "--release", "11", "-Xlint:all",
                "-Werror", "-proc:none", "-encoding", "UTF-8", "-cp", jar.toString(), file.toString());
        assertEquals(0, status, messages.toString(UTF_8));

        Path temporary = Files.createDirectory(folder.resolve("tmp"));
        List<String> command = new ArrayList<>(List.of(property("java.home").resolve("bin/java").toString(),
                "-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=" + temporary));
        if (Runtime.version().feature() >= 22) {
            command.add("--enable-native-access=ALL-UNNAMED");
        }
        command.addAll(List.of("-cp", "ndpress.jar" + File.pathSeparator + ".", "Examples"));
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().put("TMPDIR", temporary.toString());
        Process java = builder.start();
        // A warning of -Xcheck:jni would be in the output too.
        assertEquals(claims.toString(), new String(java.getInputStream().readAllBytes(), UTF_8).replace("\r", ""));
        assertEquals(0, java.waitFor());
        assertEquals(List.of(), list(temporary));
    }
}
