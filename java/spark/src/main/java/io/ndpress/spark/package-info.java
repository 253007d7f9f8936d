/** ndpress in Apache Spark. Start at {@link io.ndpress.spark.NdpressRegistrator}. */
package io.ndpress.spark;
