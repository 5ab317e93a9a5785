package dev.verbena.core.worker;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.socket.Poller;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Memory;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// One worker's drivers, each opened at its first link.
public final class Drivers implements DriverHost {
    private final ShareTable shares;
    private final Poller poller;
    private final Timers timers;
    private final Executor tasks;
    private final Map<String, Driver> byName = new HashMap<>();
    private Driver[] all = {};

    Drivers(ShareTable shares, Poller poller, Timers timers, Executor tasks) {
        this.tasks = tasks;
        this.timers = timers;
        this.shares = shares;
        this.poller = poller;
    }

    public Link newLink(String name, Transport transport, LinkOwner owner, @Nullable Port port) {
        Driver driver = byName.computeIfAbsent(name, _ -> transport.newDriver(this));
        all = byName.values().toArray(Driver[]::new);
        return driver.newLink(owner, port);
    }

    /// Returns the worker's one driver of a kind that has no links.
    public <T extends Driver> T own(Class<T> kind, Supplier<T> maker) {
        if (!byName.containsKey(kind.getName())) {
            byName.put(kind.getName(), maker.get());
            all = byName.values().toArray(Driver[]::new);
        }
        return kind.cast(requireNonNull(byName.get(kind.getName())));
    }

    int poll() {
        int work = 0;
        for (Driver driver : all) {
            work += driver.poll();
        }
        return work;
    }

    /// Returns the least rest that any driver allows.
    Driver.Rest arm() {
        Driver.Rest least = Driver.Rest.SLEEP;
        for (Driver driver : all) {
            least = least.orLess(driver.arm());
        }
        return least;
    }

    void close() {
        byName.values().forEach(Driver::close);
        byName.clear();
        all = new Driver[0];
    }

    @Override
    public void watch(int descriptor) {
        try {
            poller.watch(descriptor);
        } catch (IOException e) {
            throw new TransportException(TransportException.Kind.RESOURCE, Failures.reason(e), e);
        }
    }

    @Override
    public Memory allocate(long size) {
        return LocalRegion.allocatePrivate(shares, size);
    }

    @Override
    public void repeat(LongPredicate chore) {
        timers.watch(chore::test);
    }

    @Override
    public void post(Runnable task) {
        tasks.execute(task);
    }
}
