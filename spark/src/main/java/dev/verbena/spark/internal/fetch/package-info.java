/// The reducer's side: asking where blocks are, reading them, and leaving the rest to Spark.
@NullMarked
package dev.verbena.spark.internal.fetch;

import org.jspecify.annotations.NullMarked;
