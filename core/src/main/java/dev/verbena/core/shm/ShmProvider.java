package dev.verbena.core.shm;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Device;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Provides `shm`.
public final class ShmProvider implements TransportProvider {
    public static final String NAME = "shm";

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
        return 100;
    }

    @Override
    public List<String> automatic() {
        return NativeAccess.obstacle() == null ? List.of(NAME) : List.of();
    }

    @Override
    public List<DefaultTransportStatus> survey() {
        return List.of(new DefaultTransportStatus(NAME, obstacle(), true, List.of()));
    }

    @Override
    public Transport open(String name, Settings settings) {
        String obstacle = obstacle();
        if (obstacle != null) {
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, obstacle);
        }
        ShmDevice device = new ShmDevice(settings);
        return new Transport() {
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
                return new ShmDriver(device, host);
            }

            @Override
            public void close() {
                device.close();
            }
        };
    }

    /// Returns why shared memory cannot be used, or null. It finds out by making a file and mapping it as a peer would.
    private static @Nullable String obstacle() {
        if (NativeAccess.obstacle() != null) {
            return NativeAccess.obstacle();
        }
        try {
            SharedFile file = new SharedFile("probe", 1);
            try {
                SharedFile.map(SharedFile.SELF, file.ticket, "probe", false).free();
                return null;
            } finally {
                file.withdraw();
                file.pages.free();
            }
        } catch (IOException e) {
            return "shared memory cannot be had (" + e.getMessage()
                    + "); it needs memfd_create, /proc and a free descriptor";
        }
    }
}
