package io.ndpress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TaskTest extends Fixture {
    @TempDir
    Path folder;
    private Path model;
    private Path weights;
    private Path archive;

    @BeforeEach
    void makeModel() throws IOException {
        model = Files.createDirectory(folder.resolve("model"));
        weights = model.resolve("model.safetensors");
        archive = folder.resolve("model.ndp");
        try (TensorWriter writer = nd.writer().open(weights)) {
            writer.write("weight", nd.array(new float[] {1.75f, 2, 3, 4}, 2, 2));
            writer.write("bias", nd.array(new float[] {1.75f, 2}, 2));
            writer.finish();
        }
        Path config = Files.writeString(model.resolve("config.json"), "{}");
        Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("rw-r-----"));
        Files.createSymbolicLink(model.resolve("latest.json"), config.getFileName());
    }

    @Test
    void aFolderIsRemovedListedAndRestored() throws IOException {
        byte[] original = Files.readAllBytes(weights);
        TensorFiles.Report report = nd.task().set("remove_input", "true").compress(model, archive);
        assertTrue(report.removedInput());
        assertEquals("folder", report.inputFormat());
        assertEquals(List.of("model.ndp"), list(folder));

        try (TensorReader reader = nd.reader().open(archive)) {
            Map<String, MemberInfo> members =
                    reader.members().stream().collect(Collectors.toMap(MemberInfo::path, member -> member));
            assertEquals(Optional.of("config.json"), members.get("latest.json").link());
            assertEquals(OptionalInt.of(0640), members.get("config.json").mode());
            assertTrue(members.get("model.safetensors").storedLength() > 24);
            assertArrayEquals(new byte[] {'{', '}'}, reader.readMember("latest.json"));
            assertFails(NdpressException.NotFound.class, "absent", () -> reader.readMember("absent"));
        }
        nd.task().decompress(archive, model);
        assertArrayEquals(original, Files.readAllBytes(weights));
    }

    @Test
    void rulesPickCodecsAndTheReportSaysWhatEachTensorLost() throws IOException {
        Codec int8 = nd.codec("INT8");
        for (Task task : List.of(nd.task().set("rule", "w*=INT8"), nd.task().addRule("w*", int8),
                nd.task().setCodec(int8).set("min_rank", "2"))) {
            TensorFiles.Report report = task.set("overwrite", "true").compress(weights, archive);
            assertEquals(Map.of("weight", 0.75, "bias", 0.0), report.tensorReports().stream()
                    .collect(Collectors.toMap(it -> it.info().name(), it -> it.loss().maxAbsError())));
            assertEquals(1, report.tensorReports().stream().filter(TensorReport::isRounded).count());
        }
    }

    @Test
    void memoryStreamsAndChannelsAreInputs() throws IOException {
        byte[] original = Files.readAllBytes(weights);
        ByteArrayOutputStream small = new ByteArrayOutputStream();
        ByteArrayOutputStream back = new ByteArrayOutputStream();
        nd.task().compress(Task.Input.of(Memory.of(original)), Task.Output.of(small));
        nd.task().decompress(Task.Input.of(new ByteArrayInputStream(small.toByteArray())), Task.Output.of(back));
        assertArrayEquals(original, back.toByteArray());
        try (SeekableByteChannel channel = Files.newByteChannel(weights)) {
            Task task = nd.task().set("only", "bias").set("dtype", "float16");
            task.convert(Task.Input.of(channel), Task.Output.of(folder.resolve("bias.npy")));
        }
        assertEquals("[array: FLOAT16[2]]", nd.task().verify(folder.resolve("bias.npy")).tensors().toString());
    }

    @Test
    void aDiffNamesWhatWasAddedRemovedAndChanged() throws IOException {
        try (TensorWriter writer = nd.writer().open(archive)) {
            writer.write("weight", nd.array(new float[] {1.75f, 2, 3, 4.5f}, 2, 2));
            writer.write("scale", nd.array(new float[] {1}));
            writer.finish();
        }
        Diff diff = nd.task().diff(weights, archive);
        Map<String, TensorDiff> tensors = diff.tensors().stream().collect(Collectors.toMap(TensorDiff::name, it -> it));
        assertEquals(TensorDiff.Change.REMOVED, tensors.get("bias").change());
        assertEquals(Optional.empty(), tensors.get("scale").first());
        assertEquals(OptionalLong.of(1), tensors.get("weight").changedElements());
        assertEquals(0.5, tensors.get("weight").loss().maxAbsError());
        assertEquals(2, nd.task().diff(weights, weights).unchanged());
    }

    @Test
    void aFileHasTotalsStatisticsSlicesAndState() throws IOException {
        try (TensorWriter writer = nd.writer().open(archive)) {
            writer.write("w", nd.array(new float[] {0, 3, Float.NaN, -4, 0, 6}, 2, 3));
            writer.setState("[\"dict\",\"step\",7]");
            writer.finish();
        }
        try (TensorReader reader = nd.reader().open(archive)) {
            reader.checkShards();
            assertEquals(reader.tensors(), reader.primaryTensors());
            assertEquals(6, reader.parameterCount());
            assertEquals("[float32: 1 tensors, 6 elements]", reader.totals().toString());
            Statistics values = reader.statistics("w").orElseThrow();
            assertEquals("-4.0 to 6.0, mean 1.0, 2 zeros, 1 NaNs, 0 infinities", values.toString());
            assertEquals(OptionalDouble.of(Math.sqrt(61.0 / 5)), values.rms());
            NdArray ends = reader.readSlice("w", new Slice(1, 1, 1), new Slice(2, 2, -2));
            assertArrayEquals(new float[] {6, -4}, ends.toFloatArray());
            assertEquals(Optional.of("[\"dict\",\"step\",7]"), reader.state());
        }
    }

    @Test
    void theSafeguardsOfTheCommandHold() throws IOException {
        assertThrows(CancellationException.class, () -> nd.task().progress((done, total) -> false).compress(model, archive));
        assertFalse(Files.exists(archive));
        nd.task().compress(model, archive);
        assertThrows(FileAlreadyExistsException.class, () -> nd.task().compress(model, archive));
        Task task = nd.task().set("overwrite", "true");
        assertFails(IllegalArgumentException.class, "input", () -> task.convert(weights, weights));
        assertFails(IllegalArgumentException.class, "input", () -> task.protect(archive).compress(model, archive));
        assertFails(NdpressException.NotFound.class, "remove_input", () -> task.set("colour", "red"));
        assertFails(NullPointerException.class, "input", () -> task.verify((Task.Input) null));
    }
}
