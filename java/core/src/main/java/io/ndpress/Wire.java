package io.ndpress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Reads a record from the native library, whose wire.rs describes the form. */
final class Wire {
    private final ByteBuffer bytes;

    Wire(byte[] record) {
        bytes = ByteBuffer.wrap(record).order(ByteOrder.LITTLE_ENDIAN);
    }

    long number() {
        return bytes.getLong();
    }

    int count() {
        return Math.toIntExact(number());
    }

    double real() {
        return bytes.getDouble();
    }

    OptionalDouble optionalReal() {
        return flag() ? OptionalDouble.of(real()) : OptionalDouble.empty();
    }

    boolean flag() {
        return number() != 0;
    }

    DType dtype() {
        return DType.ofCode(count());
    }

    Order order() {
        return flag() ? Order.F : Order.C;
    }

    String text() {
        byte[] text = new byte[count()];
        bytes.get(text);
        return new String(text, UTF_8);
    }

    long[] numbers() {
        long[] numbers = new long[count()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = number();
        }
        return numbers;
    }

    <T> List<T> list(Function<Wire, T> item) {
        List<T> items = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
            items.add(item.apply(this));
        }
        return Collections.unmodifiableList(items);
    }

    <T> Optional<T> optional(Function<Wire, T> item) {
        return flag() ? Optional.of(item.apply(this)) : Optional.empty();
    }

    Map<String, String> pairs() {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (int left = count(); left > 0; left--) {
            pairs.put(text(), text());
        }
        return Collections.unmodifiableMap(pairs);
    }

    /** Builds a record for the native library. */
    static final class Out {
        private static final int MOST_BYTES = Integer.MAX_VALUE - 8;

        private final List<Handle> keptReachable = new ArrayList<>();
        private ByteBuffer bytes = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);

        static Out of(NdArray... arrays) {
            return new Out().list(List.of(arrays), (out, array) -> out.handle(array.handle));
        }

        Out number(long number) {
            room(Long.BYTES).putLong(number);
            return this;
        }

        Out real(double number) {
            return number(Double.doubleToRawLongBits(number));
        }

        Out flag(boolean flag) {
            return number(flag ? 1 : 0);
        }

        Out dtype(DType dtype) {
            return number(dtype.code);
        }

        Out text(String text) {
            try {
                ByteBuffer encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text));
                number(encoded.remaining()).room(encoded.remaining()).put(encoded);
                return this;
            } catch (CharacterCodingException cause) {
                throw new IllegalArgumentException("a string has a lone surrogate, which UTF-8 lacks", cause);
            }
        }

        Out path(Path path) {
            byte[] name = NativePath.bytesOf(path);
            number(name.length).room(name.length).put(name);
            return this;
        }

        Out handle(Handle handle) {
            keptReachable.add(handle);
            return number(handle.id);
        }

        <T> Out list(Collection<T> items, BiConsumer<Out, T> item) {
            List<T> snapshot = new ArrayList<>(items);
            number(snapshot.size());
            snapshot.forEach(each -> item.accept(this, each));
            return this;
        }

        <T> Out optional(T nullable, BiConsumer<Out, T> item) {
            return list(nullable == null ? List.of() : List.of(nullable), item);
        }

        Out pairs(Map<String, String> pairs) {
            return pairs(pairs.entrySet());
        }

        Out pairs(Collection<Map.Entry<String, String>> pairs) {
            return list(pairs, (out, pair) -> out.text(pair.getKey()).text(pair.getValue()));
        }

        /** Called by the library. */
        Memory memory() {
            return Memory.of(bytes.duplicate().flip());
        }

        private ByteBuffer room(int more) {
            if (bytes.remaining() < more) {
                long needed = (long) bytes.position() + more;
                if (needed > MOST_BYTES) {
                    throw new NdpressException.Limit("one call takes less than 2 GiB of text");
                }
                ByteBuffer larger = ByteBuffer.allocate((int) Math.min(2 * needed, MOST_BYTES));
                bytes = larger.order(ByteOrder.LITTLE_ENDIAN).put(bytes.flip());
            }
            return bytes;
        }
    }
}
