package dev.verbena.cli.check;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.serve.PerfService;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// Sends, reads and writes a little and a lot over one connection to `verbena serve`, and checks the bytes.
final class Transfers {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int SMALL = 8;
    private static final int LARGE_MESSAGE = 64 << 10;
    private static final int LARGE_TRANSFER = 1 << 20;

    private final Fabric fabric;
    private final Connection connection;
    private final HostPort server;
    private String step = "the first message";

    Transfers(Fabric fabric, Connection connection, HostPort server) {
        this.fabric = fabric;
        this.connection = connection;
        this.server = server;
    }

    /// Returns which step failed and why, or null if none did.
    @Nullable
    String run() throws InterruptedException {
        try {
            ask(Packet.opening(Packet.PERF_SERVICE));
            ask(new Packet(PerfService.ECHO));
            echo(SMALL);
            echo(LARGE_MESSAGE);
            exchange(new byte[0]);
            readAndWrite(SMALL);
            readAndWrite(LARGE_TRANSFER);
            return null;
        } catch (Failure | TransportException e) {
            return "it connects, but " + step + " failed: " + e.getMessage();
        }
    }

    private void echo(int size) throws InterruptedException {
        step = "a message of " + Sizes.show(size);
        byte[] message = new byte[size];
        ThreadLocalRandom.current().nextBytes(message);
        connection.send(message, PATIENCE);
        byte[] echoed = connection.receive(PATIENCE);
        if (echoed == null || echoed.length != size) {
            // The server may have said why.
            Packet.okFrom(server, echoed);
        }
        require(Arrays.equals(message, echoed));
    }

    private void readAndWrite(int size) throws InterruptedException {
        step = "a read of " + Sizes.show(size);
        long seed = ThreadLocalRandom.current().nextLong();
        byte[] key =
                ask(new Packet(PerfService.SHARE).number(size).number(seed)).bytes();
        try (Region local = fabric.allocate(size);
                RemoteRegion remote = connection.remote(key)) {
            MemorySegment expected = MemorySegment.ofArray(new byte[size]);
            Checksums.fill(expected, seed);
            connection.read(local, 0, remote, 0, size, PATIENCE);
            require(local.segment().mismatch(expected) == -1);

            step = "a write of " + Sizes.show(size);
            Checksums.fill(local.segment(), seed + 1);
            connection.write(local, 0, remote, 0, size, PATIENCE);
            require(ask(new Packet(PerfService.CHECKSUM)).number() == Checksums.of(local.segment()));
        } catch (IllegalArgumentException | IndexOutOfBoundsException wrongKey) {
            throw Packet.malformed();
        }
    }

    private Packet.Reader ask(Packet request) throws InterruptedException {
        return exchange(request.toBytes());
    }

    private Packet.Reader exchange(byte[] message) throws InterruptedException {
        connection.send(message, PATIENCE);
        return Packet.okFrom(server, connection.receive(PATIENCE));
    }

    private static void require(boolean intact) {
        if (!intact) {
            throw new Failure("its bytes were damaged; do not use this path, and please report it");
        }
    }
}
