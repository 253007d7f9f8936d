package io.ndpress.nd4j;

import io.ndpress.DType;
import io.ndpress.NdArray;
import io.ndpress.Ndpress;
import io.ndpress.Pinned;
import org.bytedeco.javacpp.BytePointer;

/**
 * Memory that ndpress allocates and ND4J uses. ND4J's own comes in small pages, and faulting those in takes several
 * times as long as a codec does. Closing the pointer frees it, and so does the garbage collector.
 */
final class HugePages extends BytePointer {
    /** From this many bytes on, ndpress allocates huge pages. */
    static final long WORTH_IT = 4 << 20;

    /** Zeros. */
    HugePages(long length) {
        Pinned pinned;
        try (NdArray memory = Ndpress.shared().zeros(DType.UINT8, length)) {
            pinned = memory.pin();
        }
        address = pinned.address();
        capacity(length);
        deallocator(pinned::close);
    }
}
