/// The byte stream of a connection's socket, as docs/wire-format.md describes it.
package dev.verbena.core.wire;
