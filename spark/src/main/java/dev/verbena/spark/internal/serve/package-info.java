/// The owner's side: sharing blocks for as long as a peer reads them.
@NullMarked
package dev.verbena.spark.internal.serve;

import org.jspecify.annotations.NullMarked;
