package io.ndpress;

import java.util.Optional;

/** An input of a {@link Graph}, a stored array, or the output of a node. */
public final class Variable extends GraphItem {
    /** Where a variable's value comes from, under SameDiff's names. A later release may add more. */
    public enum Type {
        /** A stored array that training changes. */
        VARIABLE,
        /** A stored array that stays as it is. */
        CONSTANT,
        /** The output of a node. */
        ARRAY,
        /** An input of the graph. */
        PLACEHOLDER,
        /** A list of arrays. */
        SEQUENCE
    }

    Variable(long id) {
        super(id);
    }

    /** An array that training changes. */
    public static Variable trainable(String name, NdArray array) {
        return of(name, Type.VARIABLE, array.dtype()).with("array", array);
    }

    /** An array that stays as it is. */
    public static Variable constant(String name, NdArray array) {
        return of(name, Type.CONSTANT, array.dtype()).with("array", array);
    }

    /** An input of the graph. A size that is unknown is -1, and the shape is null if even the rank is. */
    public static Variable placeholder(String name, DType dtype, long... shape) {
        return of(name, Type.PLACEHOLDER, dtype).with("shape", shape);
    }

    /** The output of a node. */
    public static Variable output(String name, DType dtype) {
        return of(name, Type.ARRAY, dtype);
    }

    private static Variable of(String name, Type type, DType dtype) {
        Loader.load();
        return new Variable(Native.variableNew(name, type.name(), dtype.code));
    }

    /** Where the value comes from. */
    public Type type() {
        return Type.valueOf((String) get("variable_type"));
    }

    /** The element type. */
    public DType dtype() {
        return DType.of((String) get("dtype"));
    }

    /** A placeholder's sizes, with -1 for one that is unknown, if its rank is known. */
    public Optional<long[]> shape() {
        return Optional.ofNullable((long[]) get("shape"));
    }

    /** The stored array, if there is one. Writing to it changes the graph. It is yours to close. */
    public Optional<NdArray> array() {
        return Optional.ofNullable((NdArray) get("array"));
    }

    @Override
    public Variable with(String key, Object value) {
        return new Variable(changed(key, value));
    }
}
