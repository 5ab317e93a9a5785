package dev.verbena.core.tcp;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import java.util.List;

/// Provides `tcp`, the last resort.
public final class TcpProvider implements TransportProvider {
    private static final String NAME = "tcp";

    @Override
    public String pattern() {
        return NAME;
    }

    @Override
    public boolean owns(String name) {
        return name.equals(NAME);
    }

    @Override
    public int rank() {
        return Integer.MAX_VALUE;
    }

    @Override
    public List<String> automatic() {
        return List.of(NAME);
    }

    @Override
    public List<DefaultTransportStatus> survey() {
        String obstacle = NativeAccess.obstacle();
        String sockets = "sockets: " + (obstacle == null ? "epoll" : "NIO, because " + obstacle);
        return List.of(new DefaultTransportStatus(NAME, null, true, List.of(sockets)));
    }

    @Override
    public Transport open(String name, Settings settings) {
        return new TcpTransport();
    }
}
