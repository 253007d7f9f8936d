package io.ndpress;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** What the library calls in place of a {@link CustomCodec}. */
final class CodecAdapter {
    private final CustomCodec codec;

    CodecAdapter(CustomCodec codec) {
        this.codec = codec;
    }

    Wire.Out describe() {
        List<DType> accepted = Arrays.stream(DType.values())
                .filter(dtype -> dtype.size() > 0 && codec.accepts(dtype))
                .collect(Collectors.toList());
        return new Wire.Out().text(codec.name()).flag(codec.isLossless()).text(codec.summary())
                .list(codec.options(), (out, option) -> out.text(option.key())
                        .optional(option.defaultValue().orElse(null), Wire.Out::text).text(option.help()))
                .list(accepted, Wire.Out::dtype);
    }

    long configure(byte[] option) {
        Wire wire = new Wire(option);
        codec.configure(wire.text(), wire.text());
        return 0;
    }

    long bound(byte[] job) {
        return codec.bound(new CustomCodec.Job(new Wire(job)));
    }

    int encode(byte[] job, byte[] src, byte[] dst) {
        ByteBuffer payload = wrap(dst);
        codec.encode(new CustomCodec.Job(new Wire(job)), wrap(src), payload);
        return payload.position();
    }

    int decode(byte[] job, byte[] src, byte[] dst) {
        ByteBuffer payload = wrap(src);
        ByteBuffer elements = wrap(dst);
        codec.decode(new CustomCodec.Job(new Wire(job)), payload, elements);
        if (payload.position() < src.length || elements.position() < dst.length) {
            throw new IllegalStateException("it read " + payload.position() + " of the payload's " + src.length
                    + " bytes, and wrote " + elements.position() + " of " + dst.length);
        }
        return dst.length;
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
