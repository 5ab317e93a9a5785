package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;

/// The base of the tests that run on the model. Each must close what it opens, and leave the device with nothing.
abstract class OnModel {
    private final Deque<VerbsDevice> opened = new ArrayDeque<>();

    /// Opens a device with DEVX queues, or with libibverbs's.
    VerbsDevice open(String name, boolean direct) {
        opened.push(direct ? Mlx5.open(name) : Verbs.open(name));
        return opened.peek();
    }

    ProtectionDomain domain(boolean direct) {
        return open("mlx5_0", direct).openProtectionDomain();
    }

    /// Returns the path from a device's port to another's. On RoCE it takes the RoCE v2 GID of the IPv4 address.
    static AddressPath path(VerbsDevice to) {
        return ModelControl.isRoce()
                ? AddressPath.toGid(1, 3, to.gid(1, 3).orElseThrow().gid())
                : AddressPath.toLid(1, to.port(1).lid());
    }

    @AfterEach
    void nothingLeaks() {
        ModelControl.pause(false);
        opened.forEach(VerbsDevice::close);
        assertThat(ModelControl.objects()).as("objects left on the device").isZero();
    }
}
