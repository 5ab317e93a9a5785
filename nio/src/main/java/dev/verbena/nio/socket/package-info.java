/// A TCP connection that may move to a byte stream, and the selectors that wait for it.
package dev.verbena.nio.socket;
