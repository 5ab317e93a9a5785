/// Listening, the secret, and choosing a connection's links.
package dev.verbena.core.handshake;
