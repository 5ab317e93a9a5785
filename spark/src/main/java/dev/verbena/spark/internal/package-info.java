/// Where the plug-in meets Spark. Nothing here or below is API.
@NullMarked
package dev.verbena.spark.internal;

import org.jspecify.annotations.NullMarked;
