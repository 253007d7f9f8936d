/**
 * Compresses and serializes n-dimensional arrays. Start at {@link io.ndpress.Ndpress}.
 *
 * <p>These rules hold everywhere, unless a comment says otherwise.
 *
 * <ul>
 *   <li><b>Closing.</b> Close what is {@link AutoCloseable}, in any order; the garbage collector frees what you miss.
 *       Closing twice does nothing, a call that is running on another thread completes, and a later one throws
 *       {@link IllegalStateException}.
 *   <li><b>Threads.</b> Several threads may use any object at once, except builders.
 *   <li><b>Callbacks</b> (streams, listeners and custom codecs) must not use the reader, writer or array that they
 *       are called for, except to close it. It may be locked.
 *   <li><b>Failures.</b> A wrong call throws {@link IllegalArgumentException}, {@link IllegalStateException} or
 *       {@link NullPointerException}. A file or stream that fails throws {@link java.io.IOException}, and a listener
 *       that cancels, {@link java.util.concurrent.CancellationException}. All else, damaged data included, is an
 *       {@link io.ndpress.NdpressException}.
 *   <li><b>Buffers.</b> A {@link java.nio.ByteBuffer} stands for its remaining bytes. Direct ones are used in place,
 *       and others are copied. One that holds elements of several bytes must be set to little-endian order. Do
 *       not free one by hand, as by closing its arena, while ndpress holds it.
 *   <li><b>Sizes.</b> Strides and offsets count elements. Nothing is limited to 2<sup>31</sup> but Java's own arrays
 *       and buffers; {@link io.ndpress.Memory} goes past them.
 *   <li><b>Text</b> is stored as standard UTF-8. A string with a lone surrogate is refused.
 * </ul>
 */
package io.ndpress;
