/// Workers that any thread may use.
package dev.verbena.nio.engine;
