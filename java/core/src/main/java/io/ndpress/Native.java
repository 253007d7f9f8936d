package io.ndpress;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;

/**
 * The methods of the crate in java/jni, which binds them by name and signature when {@link Loader} loads it.
 *
 * <p>A {@code long} that stands for a new object goes to {@link Handle}, and a {@code byte[]} record to {@link Wire}.
 */
final class Native {
    private Native() {}

    /**
     * Called by the library, with the name of Rust's error kind, and what a callback threw, if one did. A failure
     * without a path has an empty one, and one that is not the system's has the code 0.
     */
    static void raise(String kind, String message, String path, int osCode, Throwable thrown) throws Throwable {
        boolean isIo = kind.startsWith("Io");
        if (thrown instanceof Error || thrown != null && (isIo || kind.equals("Cancelled"))) {
            throw thrown;
        }
        Exception exception = isIo ? ioException(kind, message, path) : exception(kind, message);
        throw exception.initCause(osCode != 0 ? new OsError(osCode) : thrown);
    }

    private static IOException ioException(String kind, String message, String path) {
        // These exceptions put the path before the message by themselves.
        String file = path.isEmpty() ? null : path;
        String reason = file == null ? message : message.replaceFirst(Pattern.quote(file + ": "), "");
        switch (kind) {
            case "Io.NotFound":
                return new NoSuchFileException(file, null, reason);
            case "Io.AlreadyExists":
                return new FileAlreadyExistsException(file, null, reason);
            case "Io.PermissionDenied":
                return new AccessDeniedException(file, null, reason);
            default:
                return file == null ? new IOException(message) : new FileSystemException(file, null, reason);
        }
    }

    private static Exception exception(String kind, String message) {
        switch (kind) {
            case "InvalidArgument":
            case "TooSmall":
                return new IllegalArgumentException(message);
            case "InvalidState":
                return new IllegalStateException(message);
            case "Cancelled":
                return new CancellationException(message);
            case "NotFound":
                return new NdpressException.NotFound(message);
            case "Unsupported":
                return new NdpressException.Unsupported(message);
            case "Corrupt":
                return new NdpressException.Corrupt(message);
            case "Limit":
                return new NdpressException.Limit(message);
            case "OutOfMemory":
                return new NdpressException.OutOfMemory(message);
            case "Codec":
                return new NdpressException.CodecFailure(message);
            default:
                return new NdpressException(message);
        }
    }

    static native String version();
    static native void release(long id);
    static native boolean isLive(long id);
    static native long address(Object directBuffer);
    static native long pin(Handle array);
    static native long pinDense(Handle array);
    static native long pinnedAddress(Handle pin);
    static native ByteBuffer pinnedBuffer(Handle pin, long offset, long length);

    static native long contextNew();
    static native long contextShared();
    static native void contextSet(Handle context, String key, String value);
    static native String contextGet(Handle context, String key);
    static native void contextRegister(Handle context, Object adapter, Wire.Out about);
    static native long contextCodec(Handle context, String name);
    static native byte[] contextCodecNames(Handle context);
    static native long contextCopyArray(Handle context, Handle array, Memory dst, char order);
    static native byte[] contextDuplicateArray(Handle context, Handle array, char order);
    static native byte[] contextConvertArray(Handle context, Handle array, int dtype);
    static native byte[] encodeThreshold(Handle context, Handle source, float threshold, long boundary);
    static native byte[] encodeBitmap(Handle context, Handle source, float threshold);
    static native void addMessage(Handle context, Handle message, Handle target);

    static native byte[] codecInfo(Handle codec);
    static native long codecWith(Handle codec, String key, String value);
    static native byte[] codecGet(Handle codec, String key);
    static native long codecBound(Handle codec, int dtype, long[] shape);
    static native long codecEncode(Handle codec, Memory src, Memory dst, int dtype, long[] shape);
    static native long codecDecode(Handle codec, Memory src, Memory dst, int dtype, long[] shape);
    static native byte[] codecCompress(Handle codec, Handle array);
    static native void codecCompressInPlace(Handle codec, Handle array);
    static native byte[] decompress(Handle array, int dtype);
    static native void decompressInPlace(Wire.Out arrays);
    static native byte[] descriptorOf(Handle array);
    static native byte[] descriptorToBytes(Wire.Out descriptor, boolean withType);
    static native byte[] descriptorFromBytes(Memory bytes);
    static native byte[] descriptorCustomFrame(Wire.Out descriptor);
    static native byte[] descriptorStripCustomFrame(Wire.Out descriptor, Memory payload);
    static native byte[] payload(Handle array);
    static native long payloadTo(Handle array, Memory dst);
    static native byte[] fromPayload(Handle context, Wire.Out descriptor, Memory payload, char order, long[] shape);

    static native boolean codecTakesBase(Handle codec);
    static native long codecEncodeDelta(Handle codec, Memory base, Memory src, Memory dst, int dtype, long[] shape);
    static native long codecDecodeDelta(Handle codec, Memory base, Memory src, Memory dst, int dtype, long[] shape);
    static native byte[] codecHdf5Parameters(Handle codec);
    static native byte[] frameOfArray(Handle codec, Handle array, Handle base);
    static native byte[] frameToArray(Handle context, Memory frame, Handle base);
    static native byte[] frameInfo(Memory frame);
    static native long frameBound(Handle codec, int dtype, char order, long[] shape);
    static native long frameEncode(Handle codec, Memory base, Memory src, Memory dst, int dtype, char order,
            boolean isBigEndian, long[] shape);
    static native long frameDecode(Handle context, Memory base, Memory frame, Memory dst);

    static native byte[] arrayZeros(int dtype, char order, long[] shape);
    static native byte[] arrayOver(Memory memory, int dtype, char order, long[] shape);
    static native byte[] arrayOfStrings(Wire.Out values, long[] shape);
    static native byte[] arrayToBytes(Handle context, Handle array, Handle codec);
    static native byte[] arrayFromBytes(Handle context, Memory bytes);
    static native boolean arrayIsCompressed(Handle array);
    static native boolean arrayIsWritable(Handle array);
    static native long arrayByteLength(Handle array);
    static native byte[] arraySlice(Handle array, long dimension, long start, long count, long step);
    static native byte[] arrayPermute(Handle array, long[] dimensions);
    static native byte[] arrayReshape(Handle array, long[] shape);
    static native byte[] arrayBroadcast(Handle array, long[] shape);
    static native byte[] arrayStrided(Handle array, long[] shape, long[] strides, long offset, char order);
    static native long arrayTensorCount(Handle array, long[] dimensions);
    static native byte[] arrayTensorAlong(Handle array, long index, long[] dimensions);
    static native byte[] arrayDuplicate(Handle array, char order);
    static native byte[] arrayConvert(Handle array, int dtype);
    static native long arrayCopyTo(Handle array, Memory dst, char order, int dtype);
    static native byte[] arrayStrings(Handle array);
    static native double arrayGetDouble(Handle array, long[] index);
    static native long arrayGetLong(Handle array, long[] index);
    static native String arrayGetString(Handle array, long[] index);
    static native void arraySetDouble(Handle array, long[] index, double value);
    static native void arraySetLong(Handle array, long[] index, long value);
    static native void arrayAssign(Handle array, Wire.Out source);
    static native byte[] arrayApply(Handle array, int op, Wire.Out other);
    static native void arrayApplyInto(Handle array, int op, Wire.Out other, Handle target);
    static native boolean arrayEqualsWithin(Handle array, Handle other, double tolerance);
    static native byte[] lossBetween(Handle original, Handle result);
    static native boolean planDirectly(Wire.Out arrays);
    static native long planDimension(Wire.Out arrays);
    static native boolean planIsVector(Handle array);
    static native byte[] planStride(Handle array);
    static native byte[] planTensorStats(Handle array, long dimension);

    static native byte[] formats();
    static native long readerOfPath(Handle context, Wire.Out options, Object listener, byte[] path);
    static native long readerOfMemory(Handle context, Wire.Out options, Object listener, Memory bytes);
    static native long readerOfRanges(Handle context, Wire.Out options, Object listener, Object ranges, long length);
    static native long readerOfSource(Handle context, Wire.Out options, Object listener, Object source, long length);
    static native String readerFormat(Handle reader);
    static native byte[] readerTensors(Handle reader);
    static native byte[] readerPrimaryTensors(Handle reader);
    static native String readerUniqueName(Handle reader, String name);
    static native byte[] readerBases(Handle reader);
    static native long readerParameterCount(Handle reader);
    static native byte[] readerTotals(Handle reader);
    static native byte[] readerStatistics(Handle reader, String name);
    static native void readerCheckShards(Handle reader);
    static native byte[] readerState(Handle reader);
    static native byte[] readerMembers(Handle reader);
    static native byte[] readerMetadata(Handle reader);
    static native byte[] readerDamage(Handle reader);
    static native byte[] readerWarnings(Handle reader);
    static native byte[] readerFind(Handle reader, String name);
    static native byte[] readerNext(Handle reader);
    static native byte[] readerRead(Handle reader, String name, boolean compressed);
    static native byte[] readerReadMany(Handle reader, Wire.Out names);
    static native void readerReadManyInto(Handle reader, Wire.Out names, Memory[] dsts, char order);
    static native byte[] readerReadMember(Handle reader, String path);
    static native byte[] readerReadBox(Handle reader, String name, long[] start, long[] shape);
    static native byte[] readerReadSlice(Handle reader, String name, Wire.Out slices);
    static native long readerReadInto(Handle reader, String name, Memory dst, char order);
    static native long readerReadBoxInto(
            Handle reader, String name, long[] start, long[] shape, Memory dst, char order);

    static native long writerNew(Handle context, Wire.Out target, Object stream, Object listener);
    static native String writerFormat(Handle writer);
    static native boolean writerContains(Handle writer, String name);
    static native void writerSetCodec(Handle writer, Handle codec);
    static native void writerSetTile(Handle writer, long[] shape);
    static native void writerSetMetadata(Handle writer, String key, String value);
    static native void writerSetState(Handle writer, String json);
    static native void writerWrite(Handle writer, String name, Handle array);
    static native void writerWriteMany(Handle writer, Wire.Out tensors);
    static native void writerBegin(Handle writer, String name, int dtype, char order, long[] shape);
    static native void writerWritePiece(Handle writer, Memory elements);
    static native void writerEnd(Handle writer);
    static native void writerFlush(Handle writer);
    static native void writerFinish(Handle writer);

    static native void taskCheckOption(Handle context, String key, String value);
    static native byte[] taskCompress(
            Handle context, Wire.Out settings, Object listener, Task.Input input, Task.Output output);
    static native byte[] taskDecompress(
            Handle context, Wire.Out settings, Object listener, Task.Input input, Task.Output output);
    static native byte[] taskConvert(
            Handle context, Wire.Out settings, Object listener, Task.Input input, Task.Output output);
    static native byte[] taskRebase(
            Handle context, Wire.Out settings, Object listener, Task.Input input, Task.Output output);
    static native byte[] taskVerify(Handle context, Wire.Out settings, Object listener, Task.Input input);
    static native byte[] taskDiff(
            Handle context, Wire.Out settings, Object listener, Task.Input first, Task.Input second);

    static native byte[] filesCompress(Handle reader, Handle writer, Wire.Out choices);
    static native byte[] filesConvert(Handle reader, Handle writer, Wire.Out choices);
    static native byte[] filesDecompress(Handle reader, Handle context, Wire.Out target, Object stream);
    static native byte[] filesVerify(Handle reader);

    static native long graphNew();
    static native long graphRead(Handle reader);
    static native long graphFromBytes(Handle context, Memory bytes);
    static native byte[] graphToBytes(Handle graph);
    static native void graphSave(Handle graph, byte[] path);
    static native byte[] graphWarnings(Handle graph);
    static native void graphComplete(Handle graph);
    static native byte[] graphKeys(Handle graph);
    static native byte[] graphGet(Handle graph, String key);
    static native void graphSet(Handle graph, String key, Wire.Out value);
    static native byte[] graphItems(Handle graph, int kind);
    static native long graphItem(Handle graph, int kind, String name);
    static native void graphAdd(Handle graph, Handle item);
    static native void graphReplace(Handle graph, String name, Handle item);
    static native void graphRemove(Handle graph, Handle item);
    static native void graphRenameVariable(Handle graph, String name, String newName);
    static native boolean graphEquals(Handle graph, Handle other);
    static native long variableNew(String name, String type, int dtype);
    static native long nodeNew(String name, String opName, String opType);
    static native long updaterStateNew(String name);
    static native byte[] itemKeys(Handle item);
    static native byte[] itemGet(Handle item, String key);
    static native long itemWith(Handle item, String key, Wire.Out value);
    static native boolean itemEquals(Handle item, Handle other);
    static native long dtypeNamed(String name);
    static native long flatCode(int table, String name);
    static native String flatName(int table, int code);
    static native String flatOpType(String opName);
    static native long flatOpNumber(String opName, String opType);
    static native byte[] flatNodeToBytes(Handle graph, Handle node);
    static native long flatNodeFromBytes(Handle graph, Memory bytes);
    static native long flatCloneNode(Handle graph, Handle node, Wire.Out numbering);
    static native byte[] flatPropertyToBytes(String name, Wire.Out value);
    static native byte[] flatPropertyFromBytes(Memory bytes);
    static native byte[] flatArrayToBytes(Handle array);
    static native byte[] flatArrayFromBytes(Memory bytes);
}
