package io.ndpress;

import java.util.List;
import java.util.OptionalLong;

/** ND4J's questions about layouts, for planning your own loops over arrays. */
public final class Planner {
    private Planner() {}

    /** Whether one flat loop serves an element-wise operation on these arrays. */
    public static boolean canDoOpDirectly(NdArray... arrays) {
        Loader.load();
        return Native.planDirectly(Wire.Out.of(arrays));
    }

    /** The dimension along which to cut an element-wise operation on these arrays into runs. */
    public static int chooseElementWiseDimension(NdArray... arrays) {
        Loader.load();
        return (int) Native.planDimension(Wire.Out.of(arrays));
    }

    /** Whether the rank is 1, or 2 with a size of 1. */
    public static boolean isVector(NdArray array) {
        return Native.planIsVector(array.handle);
    }

    /** The one stride that steps through all elements in the array's order, if there is one. */
    public static OptionalLong elementWiseStride(NdArray array) {
        return optional(new Wire(Native.planStride(array.handle)));
    }

    /** ND4J's {@code get1DTensorStats}. A negative {@code dimension} counts from the end. */
    public static TensorStats tensorStats(NdArray array, int dimension) {
        return new TensorStats(new Wire(Native.planTensorStats(array.handle, dimension)));
    }

    private static OptionalLong optional(Wire wire) {
        return wire.flag() ? OptionalLong.of(wire.number()) : OptionalLong.empty();
    }

    /** How the 1-D tensors along one dimension lie in memory, in elements. */
    public static final class TensorStats extends ValueObject {
        private final long firstOffset;
        private final long tensorCount;
        private final long tensorLength;
        private final OptionalLong separation;
        private final OptionalLong elementWiseStride;

        private TensorStats(Wire wire) {
            firstOffset = wire.number();
            tensorCount = wire.number();
            tensorLength = wire.number();
            separation = optional(wire);
            elementWiseStride = optional(wire);
        }

        /** Where tensor 0 starts. */
        public long firstOffset() {
            return firstOffset;
        }

        /** The number of tensors. */
        public long tensorCount() {
            return tensorCount;
        }

        /** The elements in each. */
        public long tensorLength() {
            return tensorLength;
        }

        /** From the start of one tensor to the start of the next, if there are several and they are evenly spaced. */
        public OptionalLong separation() {
            return separation;
        }

        /** From one element of a tensor to the next, unless the array is empty. */
        public OptionalLong elementWiseStride() {
            return elementWiseStride;
        }

        @Override
        public String toString() {
            return tensorCount + " tensors of " + tensorLength + " elements, from " + firstOffset;
        }

        @Override
        List<Object> fields() {
            return List.of(firstOffset, tensorCount, tensorLength, separation, elementWiseStride);
        }
    }
}
