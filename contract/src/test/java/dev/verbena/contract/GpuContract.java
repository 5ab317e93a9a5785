package dev.verbena.contract;

import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;

/// The base of the rules for GPU regions, which run on the stand-in, or under `scripts/check-gpu.sh` on a real GPU.
abstract class GpuContract extends Contract {
    private static final Map<String, PeerProcess> PEERS = new HashMap<>();
    private static Child jvm;

    @BeforeEach
    void useGpus() {
        assumeTrue(isNative() && !Guest.isInside(), "it needs native access, and a quick compiler for the stand-in");
        Gpus.use();
    }

    static Child newGpuJvm() {
        return new Jvm().quickStart().start(GpuPeer.class);
    }

    /// Connects to a peer whose regions will be on a GPU, or on [GpuPeer#HOST].
    Client connectTo(int place) {
        jvm = jvm != null ? jvm : newGpuJvm();
        Client client = connect(PEERS.computeIfAbsent(transport, _ -> PeerProcess.inside(jvm, transport, "127.0.0.1")));
        client.ask(GpuPeer.PLACE, place);
        return client;
    }

    Buffer allocate(int place, long size) {
        return own(GpuPeer.allocate(fabric, place, size));
    }

    /// Returns whether the transport reaches the stand-in's GPU 0 by itself.
    boolean isOnAdapter() {
        return transport.matches("verbs|mlx5|gga");
    }

    static void assumeStandIn() {
        assumeFalse(Gpus.areReal(), "it needs the stand-in");
    }
}
