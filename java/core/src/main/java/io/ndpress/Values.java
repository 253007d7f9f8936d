package io.ndpress;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Carries the values of a graph's fields, in the forms that {@link GraphItem} describes. */
final class Values {
    /** A value without elements can claim any sizes, and each of its rows would be a Java array. */
    private static final long MOST_EMPTY_ROWS = 1 << 16;
    private static final int MOST_DIMENSIONS = 32;
    private static final Map<Class<?>, Kind> KINDS = Map.of(
            Boolean.class, Kind.BOOL, Byte.class, Kind.INT, Short.class, Kind.INT, Integer.class, Kind.INT,
            Long.class, Kind.LONG, Float.class, Kind.DOUBLE, Double.class, Kind.DOUBLE,
            String.class, Kind.TEXT, NdArray.class, Kind.ARRAY);

    private enum Kind {
        BOOL('Z', boolean.class, Wire::flag, (out, it) -> out.flag((Boolean) it)),
        INT('I', int.class, Wire::count, (out, it) -> out.number(((Number) it).intValue())),
        LONG('J', long.class, Wire::number, (out, it) -> out.number((Long) it)),
        DOUBLE('D', double.class, Wire::real, (out, it) -> out.real(((Number) it).doubleValue())),
        TEXT('T', String.class, Wire::text,
                (out, it) -> out.text(it instanceof Enum ? ((Enum<?>) it).name() : (String) it)),
        ARRAY('L', NdArray.class, wire -> new NdArray(wire, false), (out, it) -> out.handle(((NdArray) it).handle));

        final char letter;
        final Class<?> type;
        final Function<Wire, Object> read;
        final BiConsumer<Wire.Out, Object> write;

        Kind(char letter, Class<?> type, Function<Wire, Object> read, BiConsumer<Wire.Out, Object> write) {
            this.letter = letter;
            this.type = type;
            this.read = read;
            this.write = write;
        }

        static Kind ofElement(Object element) {
            return of(element == null ? Void.class : element.getClass()).orElseThrow(() -> new IllegalArgumentException(
                    "a graph cannot hold " + (element == null ? "null in a list" : element.getClass().getName())
                            + "; it holds booleans, numbers, strings, enums and NdArrays"));
        }

        /** An empty Java array still has a type. An empty collection has none, and any kind serves. */
        static Kind ofEmpty(Class<?> type) {
            return type.isArray() ? ofEmpty(type.getComponentType()) : of(type).orElse(LONG);
        }

        private static Optional<Kind> of(Class<?> type) {
            Class<?> boxed = MethodType.methodType(type).wrap().returnType();
            return Enum.class.isAssignableFrom(type) ? Optional.of(TEXT) : Optional.ofNullable(KINDS.get(boxed));
        }
    }

    private Values() {}

    static Object read(Wire wire) {
        long letter = wire.number();
        long[] shape = wire.numbers();
        Kind kind = Arrays.stream(Kind.values()).filter(each -> each.letter == letter).findAny().orElse(null);
        if (kind == null) {
            return null;
        }
        boolean isEmpty = wire.count() == 0;
        double rows = Arrays.stream(shape).takeWhile(size -> size > 0).asDoubleStream().reduce(1, (a, b) -> a * b);
        boolean isTooLong = Arrays.stream(shape).anyMatch(size -> size > Integer.MAX_VALUE);
        if (shape.length > MOST_DIMENSIONS || isTooLong || isEmpty && rows > MOST_EMPTY_ROWS) {
            throw new NdpressException.Limit("no Java array has the shape " + Arrays.toString(shape));
        }
        if (shape.length == 0) {
            return kind.read.apply(wire);
        }
        int[] sizes = Arrays.stream(shape).mapToInt(Math::toIntExact).toArray();
        return fill(Array.newInstance(kind.type, sizes), kind, wire);
    }

    private static Object fill(Object block, Kind kind, Wire wire) {
        for (int i = 0; i < Array.getLength(block); i++) {
            if (block.getClass().getComponentType().isArray()) {
                fill(Array.get(block, i), kind, wire);
            } else {
                Array.set(block, i, kind.read.apply(wire));
            }
        }
        return block;
    }

    static Wire.Out write(Object value) {
        List<Long> shape = new ArrayList<>();
        if (value == null) {
            return new Wire.Out().number('V').list(shape, Wire.Out::number);
        }
        List<Object> level = List.of(value);
        while (!level.isEmpty() && parts(level.get(0)) != null) {
            int size = parts(level.get(0)).size();
            List<Object> below = new ArrayList<>();
            for (Object row : level) {
                List<Object> parts = parts(row);
                if (parts == null || parts.size() != size || shape.size() == MOST_DIMENSIONS) {
                    throw new IllegalArgumentException("a value must be rectangular, and of rank 32 or less");
                }
                below.addAll(parts);
            }
            shape.add((long) size);
            level = below;
        }
        Kind kind = level.isEmpty() ? Kind.ofEmpty(value.getClass()) : Kind.ofElement(level.get(0));
        if (level.stream().anyMatch(element -> Kind.ofElement(element) != kind)) {
            throw new IllegalArgumentException("the elements of a value must all be of one type");
        }
        return new Wire.Out().number(kind.letter).list(shape, Wire.Out::number).list(level, kind.write);
    }

    /** The parts of an array or collection, or null for anything else. */
    private static List<Object> parts(Object value) {
        if (value instanceof Collection) {
            return new ArrayList<>((Collection<?>) value);
        }
        if (value == null || !value.getClass().isArray()) {
            return null;
        }
        Object[] parts = new Object[Array.getLength(value)];
        Arrays.setAll(parts, i -> Array.get(value, i));
        return Arrays.asList(parts);
    }
}
