package dev.verbena.ofi.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.ofi.AddressVector;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.OfiFabric;
import dev.verbena.ofi.Waiting;
import dev.verbena.ofi.internal.ShmNames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Holds the locks by hand, since a kill seldom falls inside one. Our file is a real endpoint's.
@Tag("system-libfabric")
class ShmLockBreakerTest {
    private static final int PID = 4;
    private static final int LOCK = 24;

    @Test
    void bothLocksOpenOnceThePeerIsDeadAndNotBefore(@TempDir Path folder) throws IOException, InterruptedException {
        assumeTrue(Libfabric.version().matches("1\\.1[78]"), "later releases have no such locks");
        FabricInfo info = Libfabric.discover(
                        OfiTransport.hints(EndpointType.RDM).provider("shm"))
                .getFirst();
        try (OfiFabric fabric = OfiFabric.open(info);
                Child peer = Child.start(List.of("sleep", "60"))) {
            Domain domain = fabric.openDomain(info);
            AddressVector peers = domain.openAddressVector(domain.openCompletionQueue(1, Waiting.POLL));
            Path ours = ShmNames.fileOf(domain.openRdmEndpoint(info, peers).localAddress());
            Path theirs = Files.copy(ours, folder.resolve("peer"));
            ByteBuffer own = headerOf(ours);
            ByteBuffer other = headerOf(theirs).putInt(PID, (int) peer.pid());
            assertThat(own.getInt(PID)).isEqualTo((int) ProcessHandle.current().pid());
            int open = own.getInt(LOCK);
            own.putInt(LOCK, 1 - open);
            other.putInt(LOCK, 1 - open);

            ShmLockBreaker breaker = ShmLockBreaker.watch(ours, theirs);
            Thread.sleep(300);
            assertThat(List.of(own.getInt(LOCK), other.getInt(LOCK))).containsOnly(1 - open);
            peer.kill();
            for (int naps = 0; naps < 1000 && other.getInt(LOCK) != open; naps++) {
                Thread.sleep(10);
            }
            breaker.stop();
            assertThat(List.of(own.getInt(LOCK), other.getInt(LOCK))).containsOnly(open);
        }
    }

    private static ByteBuffer headerOf(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, 32).order(ByteOrder.nativeOrder());
        }
    }
}
