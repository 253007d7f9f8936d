package io.ndpress.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ndpress.NdArray;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Assumptions;

/** Real Spark on loopback, with two executors in JVMs of their own. It starts once, and ends with this JVM. */
final class Cluster {
    private static JavaSparkContext spark;

    private Cluster() {}

    /** The settings of the manual. */
    static SparkConf kryo() {
        if (Runtime.version().feature() > 17) {
            System.err.println("skipped: Spark 3.5 is for Java 17 and older");
            Assumptions.abort();
        }
        return new SparkConf()
                .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .set("spark.kryo.registrator", "io.ndpress.spark.NdpressRegistrator");
    }

    static synchronized JavaSparkContext spark() throws IOException, URISyntaxException {
        if (spark == null) {
            SparkConf conf = kryo().setMaster("local-cluster[2,1,1024]").setAppName("ndpress tests")
                    .set("spark.ui.enabled", "false")
                    .set("spark.cores.max", "2")
                    .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                    .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
                    .set("spark.locality.wait", "0")
                    .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
                    // So that the sizes are ndpress's doing.
                    .set("spark.shuffle.compress", "false")
                    .set("spark.broadcast.compress", "false");
            spark = new JavaSparkContext(withClasses(conf));
        }
        return spark;
    }

    /** As with {@code spark-submit --jars}, executors start without ndpress, and fetch it into a class loader. */
    private static SparkConf withClasses(SparkConf conf) throws IOException, URISyntaxException {
        Path home = Path.of(System.getenv("SPARK_HOME"));
        // Spark's launcher insists on this folder.
        Files.createDirectories(home.resolve("jars"));
        String classPath = System.getProperty("java.class.path");
        List<String> libraries = new ArrayList<>(List.of(classPath.split(File.pathSeparator)));
        List<String> jars = new ArrayList<>();
        for (Class<?> own : List.of(NdArray.class, NdpressRegistrator.class, Cluster.class)) {
            Path place = Path.of(own.getProtectionDomain().getCodeSource().getLocation().toURI());
            libraries.removeIf(library -> Path.of(library).normalize().equals(place.normalize()));
            Path jar = home.resolve(own.getSimpleName() + ".jar");
            jars.add(Files.isDirectory(place) ? jarOf(place, jar) : place.toString());
        }
        return conf.setJars(jars.toArray(new String[0]))
                .set("spark.executor.extraClassPath", String.join(File.pathSeparator, libraries));
    }

    private static String jarOf(Path classes, Path jar) {
        assertEquals(0, ToolProvider.findFirst("jar").orElseThrow()
                .run(System.out, System.err, "cf", jar.toString(), "-C", classes.toString(), "."));
        return jar.toString();
    }
}
