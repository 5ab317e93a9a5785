/// Messages that are too large for one record.
package dev.verbena.core.large;
