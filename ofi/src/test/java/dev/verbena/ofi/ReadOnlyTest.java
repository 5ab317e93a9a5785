package dev.verbena.ofi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Read-only memory is a source, and never a target.
class ReadOnlyTest {
    private static final byte[] BYTES = {1, 2, 3, 4, 5, 6, 7, 8};

    private static MemorySegment readOnly() {
        return Arena.ofAuto().allocateFrom(JAVA_BYTE, BYTES).asReadOnly();
    }

    private static boolean holdsBytes(MemorySegment memory) {
        return Arrays.equals(memory.asSlice(0, 8).toArray(JAVA_BYTE), BYTES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "tcp;ofi_rxm"})
    void aMappedFileIsSentAndReadButNeverFilled(String provider, @TempDir Path folder) throws IOException {
        Hints hints = Side.loopback(provider, EndpointType.RDM, Capability.MESSAGES, Capability.TAGGED, Capability.RMA);
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(Files.write(folder.resolve("file"), BYTES));
                Side a = new Side(hints, Waiting.POLL);
                Side b = new Side(hints, Waiting.POLL)) {
            AddressVector peersOfA = a.domain.openAddressVector(a.queue);
            AddressVector peersOfB = b.domain.openAddressVector(b.queue);
            RdmEndpoint endA = a.domain.openRdmEndpoint(a.info, peersOfA);
            RdmEndpoint endB = b.domain.openRdmEndpoint(b.info, peersOfB);
            Peer toB = peersOfA.insert(endB.localAddress());
            Peer toA = peersOfB.insert(endA.localAddress());
            MemorySegment mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, 8, arena);
            MemoryRegion file = a.domain.registerKeptAliveByCaller(mapped, () -> {}, MemoryAccess.REMOTE_READ);

            Side.until(() -> endB.receive(b.memory, 0, 8, 1), a, b);
            Side.until(() -> endA.send(toB, file, 0, 8, 1), a, b);
            assertThat(b.await(1, a).failure()).isNull();
            Side.until(() -> endB.read(toA, b.memory, 8, 8, file.remote(), 0, 2), a, b);
            assertThat(b.await(2, a).failure()).isNull();
            assertThat(List.of(b.memory.segment(), b.memory.segment().asSlice(8)))
                    .allMatch(ReadOnlyTest::holdsBytes);

            for (ThrowingCallable misuse : List.<ThrowingCallable>of(
                    () -> a.domain.register(readOnly(), MemoryAccess.REMOTE_WRITE),
                    () -> a.domain.registerKeptAliveByCaller(mapped, () -> {}, MemoryAccess.REMOTE_WRITE),
                    () -> endA.receive(file, 0, 8, 3),
                    () -> endA.receiveTagged(file, 0, 8, 0, 0, 3),
                    () -> endA.read(toB, file, 0, 8, b.memory.remote(), 0, 3))) {
                assertThatIllegalArgumentException().isThrownBy(misuse).withMessageContaining("read-only");
            }
        }
    }

    @Test
    void theTransportSharesItAndWritesFromIt() {
        try (Pair pair = new Pair("ofi:tcp")) {
            RemoteRegion shared = pair.client.remote(
                    pair.far.fabric().register(readOnly()).share(Access.READ).key());
            Region copy = pair.near.fabric().allocate(8);
            Pair.until(() -> pair.client.read(copy, 0, shared, 0, 8, 0), pair.near, pair.far);
            Pair.until(() -> holdsBytes(copy.segment()), pair.near, pair.far);

            Region inbox = pair.far.fabric().allocate(8);
            RemoteRegion target =
                    pair.client.remote(inbox.share(Access.READ_WRITE).key());
            Region source = pair.near.fabric().register(readOnly());
            Pair.until(() -> pair.client.write(source, 0, target, 0, 8, 0), pair.near, pair.far);
            Pair.until(() -> holdsBytes(inbox.segment()), pair.near, pair.far);
        }
    }
}
