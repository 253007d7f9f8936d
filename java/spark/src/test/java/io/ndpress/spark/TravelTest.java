package io.ndpress.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Op;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockStatus;
import org.apache.spark.storage.BroadcastBlockId;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import scala.Tuple2;
import scala.reflect.ClassTag;

/** Arrays between JVMs. The sizes are those that Spark counts. */
class TravelTest {
    private JavaSparkContext spark;

    @BeforeEach
    void start() throws Exception {
        spark = Cluster.spark();
    }

    /** Runs {@code task} on both executors: a barrier's tasks run at once, and each executor has room for one. */
    private <T> List<T> onEachExecutor(Function<Integer, T> task) {
        return spark.parallelize(List.of(0, 1), 2).rdd().barrier()
                .mapPartitions((Partition) numbers -> numbers, false, ClassTag.<Integer>apply(Integer.class))
                .toJavaRDD().map(task).collect();
    }

    private interface Partition extends scala.Serializable,
            scala.Function1<scala.collection.Iterator<Integer>, scala.collection.Iterator<Integer>> {}

    @Test
    void executorsAreOtherProcessesAndFetchTheJars() {
        List<Long> processes = onEachExecutor(number -> ProcessHandle.current().pid());
        assertEquals(2, Set.copyOf(processes).size());
        assertFalse(processes.contains(ProcessHandle.current().pid()));
        assertEquals(List.of(false, false),
                onEachExecutor(number -> NdArray.class.getClassLoader() == ClassLoader.getSystemClassLoader()));
    }

    @Test
    void aShuffleIsSmallAndExact() throws Exception {
        AtomicLong written = new AtomicLong();
        spark.sc().listenerBus().waitUntilEmpty();
        spark.sc().addSparkListener(new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
                written.addAndGet(end.taskMetrics().shuffleWriteMetrics().bytesWritten());
            }
        });
        Map<Integer, NdArray> arrays = spark.parallelize(List.of(0, 1, 2, 3), 4)
                .mapToPair(seed -> new Tuple2<>(seed, Samples.array(seed))).sortByKey(false, 1).collectAsMap();
        spark.sc().listenerBus().waitUntilEmpty();
        assertTrue(written.get() > 0 && written.get() < 4 * Samples.MOST_BYTES, written + " bytes");
        assertEquals(4, arrays.size());
        arrays.forEach((seed, array) -> assertArrayEquals(Samples.values(seed), array.toFloatArray()));
    }

    @Test
    void aCacheIsSmallAndExact() {
        for (StorageLevel level : List.of(StorageLevel.MEMORY_ONLY_SER(), StorageLevel.DISK_ONLY())) {
            JavaRDD<NdArray> cached = spark.parallelize(List.of(0, 1), 2).map(Samples::array).persist(level);
            assertEquals(2, cached.count());
            long bytes = 0;
            for (int part = 0; part < 2; part++) {
                bytes += storedBytes(new RDDBlockId(cached.id(), part));
            }
            assertTrue(bytes > 0 && bytes < 2 * Samples.MOST_BYTES, bytes + " bytes");
            List<float[]> values = cached.map(NdArray::toFloatArray).collect();
            assertArrayEquals(new float[][] {Samples.values(0), Samples.values(1)}, values.toArray());
        }
    }

    @Test
    void aBroadcastIsSmallAndExact() {
        Broadcast<NdArray[]> weights = spark.broadcast(new NdArray[] {Samples.array(7)});
        long bytes = storedBytes(new BroadcastBlockId(weights.id(), "piece0"));
        assertTrue(bytes > 0 && bytes < Samples.MOST_BYTES, bytes + " bytes");
        assertEquals(List.of(true, true),
                onEachExecutor(number -> Arrays.equals(Samples.values(7), weights.value()[0].toFloatArray())));
    }

    @Test
    void sparkClosesAnArrayThatIsBroadcastWithoutAHolder() {
        NdArray bare = Samples.array(1);
        NdArray held = Samples.array(1);
        spark.broadcast(bare).destroy(true);
        spark.broadcast(new NdArray[] {held}).destroy(true);
        assertThrows(IllegalStateException.class, bare::toFloatArray);
        assertArrayEquals(Samples.values(1), held.toFloatArray());
    }

    @Test
    void aClosureCarriesAnArrayByJavaSerialization() {
        NdArray small = Ndpress.shared().compress(Ndpress.shared().array(new float[] {1, 1005, -3.7f}), "INT8");
        assertEquals(List.of("true [1.0, 127.0, -3.0]", "true [1.0, 127.0, -3.0]"),
                onEachExecutor(number -> small.isCompressed() + " " + Arrays.toString(small.toFloatArray())));
    }

    @Test
    void theManualsExampleRuns() throws Exception {
        JavaPairRDD<String, NdArray> gradients = spark.parallelize(List.of(1f, 2f, 4f), 3)
                .mapToPair(step -> new Tuple2<>("bias", Ndpress.shared().array(new float[] {step, -step})))
                .persist(StorageLevel.MEMORY_AND_DISK_SER());
        Map<String, NdArray> sums = gradients.reduceByKey((a, b) -> a.apply(Op.ADD, b)).collectAsMap();
        assertArrayEquals(new float[] {7, -7}, sums.get("bias").toFloatArray());

        String page = Files.readString(Path.of("../../docs/java.md"));
        String section = page.substring(page.indexOf("\n## Spark\n"));
        String example = Pattern.compile("(?s)```java\n(.*?)```").matcher(section).results().findFirst().orElseThrow()
                .group(1).replaceAll("(?m)^(?=.)", " ".repeat(8));
        String source = Files.readString(Path.of("src/test/java/io/ndpress/spark/TravelTest.java"));
        assertTrue(source.contains(example), example);
        for (String key : List.of("spark.serializer", "spark.kryo.registrator")) {
            assertTrue(section.contains("--conf " + key + "=" + Cluster.kryo().get(key)), key);
        }
    }

    private static long storedBytes(BlockId block) {
        BlockStatus status = SparkEnv.get().blockManager().master().getBlockStatus(block, true).head()._2();
        return status.memSize() + status.diskSize();
    }
}
