/// The `tcp` transport, which carries everything over the connection's own socket.
package dev.verbena.core.tcp;
