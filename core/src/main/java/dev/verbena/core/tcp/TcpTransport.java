package dev.verbena.core.tcp;

import dev.verbena.Lane;
import dev.verbena.core.memory.RangeTable;
import dev.verbena.spi.Device;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// The `tcp` transport of one fabric. It has no queues of its own: the worker polls the sockets.
final class TcpTransport implements Transport {

    private static final int LARGE_WINDOWS_PER_WORKER = 16;

    private final RangeTable device = new RangeTable();

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.allOf(Lane.Role.class);
    }

    @Override
    public List<Device> devices() {
        return List.of(device);
    }

    @Override
    public Driver newDriver(DriverHost host) {
        Semaphore largeWindows = new Semaphore(LARGE_WINDOWS_PER_WORKER);
        return new Driver() {
            @Override
            public Link newLink(LinkOwner owner, @Nullable Port port) {
                return new TcpLink((StreamOwner) owner, device, largeWindows);
            }

            @Override
            public int poll() {
                return 0;
            }

            @Override
            public Rest arm() {
                return Rest.SLEEP;
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void close() {}
}
