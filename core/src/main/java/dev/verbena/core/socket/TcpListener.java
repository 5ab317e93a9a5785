package dev.verbena.core.socket;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// A listening socket.
public interface TcpListener extends Pollable {
    /// How many connections the kernel should queue. It lowers this to its own limit.
    int BACKLOG = 4096;

    /// Returns the next client, unattached, or null if none waits.
    @Nullable
    TcpSocket accept() throws IOException;
}
