package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Read-only memory is a source, and never a target.
class ReadOnlyOnModel extends OnModel {
    private static final byte[] BYTES = {1, 2, 3, 4, 5, 6, 7, 8};

    private static MemorySegment readOnly() {
        return Arena.ofAuto().allocateFrom(JAVA_BYTE, BYTES).asReadOnly();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMappedFileIsWrittenFromAndReadByAPeer(boolean direct, @TempDir Path folder) throws IOException {
        End end = new End(domain(direct)).open(QueuePair.Type.RC).toItself();
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(Files.write(folder.resolve("file"), BYTES));
                MemoryRegion file = end.domain.registerKeptAliveByCaller(
                        channel.map(FileChannel.MapMode.READ_ONLY, 0, 8, arena), () -> {}, MemoryAccess.REMOTE_READ)) {
            assertThat(end.pair
                            .sends()
                            .write(1, end.memory.remote(), 0)
                            .buffer(file, 0, 8)
                            .read(2, file.remote(), 0)
                            .buffer(end.memory, 8, 8)
                            .post())
                    .isTrue();
            assertThat(List.of(end.success().token(), end.success().token())).containsExactly(1L, 2L);
            assertThat(end.bytes(0, 8)).isEqualTo(BYTES);
            assertThat(end.bytes(8, 8)).isEqualTo(BYTES);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatWouldWriteIsRefused(boolean direct) {
        End end = new End(domain(direct)).open(QueuePair.Type.RC).toItself();
        MemoryRegion region = end.domain.register(readOnly());
        SendBatch sends = end.pair.sends();
        RemoteBuffer remote = end.memory.remote();

        for (ThrowingCallable misuse : List.<ThrowingCallable>of(
                () -> end.domain.register(readOnly(), MemoryAccess.LOCAL_WRITE),
                () -> end.domain.register(readOnly(), MemoryAccess.REMOTE_WRITE),
                () -> end.domain.registerKeptAliveByCaller(readOnly(), () -> {}, MemoryAccess.REMOTE_ATOMIC),
                () -> Mlx5Device.of(end.domain.device()).registerUmem(readOnly()),
                () -> end.pair.receives().receive(1).buffer(region, 0, 8),
                () -> sends.read(1, remote, 0).buffer(region, 0, 8),
                () -> sends.fetchAndAdd(1, remote, 0, 1, region, 0),
                () -> sends.compareAndSwap(1, remote, 0, 0, 1, region, 0))) {
            assertThatIllegalArgumentException().isThrownBy(misuse).withMessageContaining("read-only");
        }
        assertThat(sends.size()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "mlx5", "gga,tcp"})
    void theTransportsShareItAndWriteFromIt(String transports) {
        try (Joined both = new Joined().connect(transports + "@mlx5_0", transports + "@mlx5_1")) {
            Endpoint client = both.client.endpoint;
            RemoteRegion shared = client.remote(
                    both.server.fabric.register(readOnly()).share(Access.READ).key());
            Region copy = both.client.fabric.allocate(8);
            assertThat(both.complete(() -> client.read(copy, 0, shared, 0, 8, 0)))
                    .isEmpty();
            assertThat(copy.segment().toArray(JAVA_BYTE)).isEqualTo(BYTES);

            Region inbox = both.server.fabric.allocate(8);
            RemoteRegion target = client.remote(inbox.share(Access.READ_WRITE).key());
            Region source = both.client.fabric.register(readOnly());
            assertThat(both.complete(() -> client.write(source, 0, target, 0, 8, 0)))
                    .isEmpty();
            assertThat(inbox.segment().toArray(JAVA_BYTE)).isEqualTo(BYTES);
        }
    }
}
