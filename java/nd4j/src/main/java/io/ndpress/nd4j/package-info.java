/**
 * ndpress inside ND4J.
 *
 * <p>With this jar on the class path, {@code Nd4j.getCompressor().compress(array, "EXACT")} works, as do ndpress's
 * other codecs: see {@link io.ndpress.nd4j.NdpressCompressor}. {@link io.ndpress.nd4j.Nd4jArrays} converts between the
 * two libraries' arrays.
 *
 * <p><b>Without this jar, {@code compress(array)} throws, because ND4J's default codec is FLOAT16 and it no longer has
 * one. With it, the same call succeeds and loses precision.</b> Name the codec, or call
 * {@code setDefaultCompression("EXACT")}.
 */
package io.ndpress.nd4j;
