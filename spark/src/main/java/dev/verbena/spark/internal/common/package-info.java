/// What both sides use.
@NullMarked
package dev.verbena.spark.internal.common;

import org.jspecify.annotations.NullMarked;
