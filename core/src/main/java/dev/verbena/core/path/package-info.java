/// Ranking the ports of a host, and pairing them with a peer's.
package dev.verbena.core.path;
