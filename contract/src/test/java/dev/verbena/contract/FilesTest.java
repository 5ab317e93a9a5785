package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Read-only memory and files, which the peer reads from this JVM.
class FilesTest extends Contract {
    private static final int SIZE = 300_000;

    @TempDir
    Path folder;

    private Path file() throws IOException {
        return Files.write(folder.resolve("a file"), Pattern.of(7, SIZE));
    }

    /// Has the peer read a range, and returns whether that succeeded.
    private static boolean peerReads(Client client, byte[] key, int length) {
        client.askToWrite(key, length, -1);
        return client.answer() == 0;
    }

    private static void assertPeerHas(Client client, int from, int length) {
        assertThat(client.ask(Peer.CHECKSUM, 0, length))
                .isEqualTo(Pattern.checksum(
                        MemorySegment.ofArray(Pattern.of(7, SIZE)).asSlice(from, length)));
    }

    private static void cut(Path file, long size) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(size);
        }
    }

    @Test
    void aRangeOfAFileIsReadEvenOnceTheFileIsDeleted() throws IOException {
        Path file = file();
        Region region = fabric.mapFile(file, 1001, SIZE - 1001);
        Client client = connect();
        for (int length : new int[] {10, 200_000}) {
            assertThat(peerReads(client, region.share(500, length, Access.READ).key(), length))
                    .isTrue();
            assertPeerHas(client, 1501, length);
        }

        Files.delete(file);
        Files.write(file, new byte[SIZE]);
        Client later = connect(privatePeer());
        assertThat(peerReads(later, region.share(Access.READ).key(), 5000)).isTrue();
        assertPeerHas(later, 1001, 5000);
        assertThat(fabric.memory().mapped()).isGreaterThanOrEqualTo(SIZE - 1001);
    }

    @Test
    void readOnlyMemoryIsSharedAndWrittenFromButNeverWrittenTo() {
        MemorySegment memory =
                Arena.ofAuto().allocateFrom(JAVA_BYTE, Pattern.of(7, SIZE)).asReadOnly();
        Region region = fabric.register(memory);
        Client client = connect();
        RemoteRegion remote = client.share(SIZE);

        client.succeed(() -> client.endpoint.write(region, 0, remote, 0, SIZE, 0));
        assertPeerHas(client, 0, SIZE);
        assertThat(peerReads(client, region.share(8, 100, Access.READ).key(), 100))
                .isTrue();
        assertPeerHas(client, 8, 100);
        assertThatThrownBy(() -> region.share(Access.READ_WRITE)).hasMessageContaining("read-only");
        assertThatThrownBy(() -> client.endpoint.read(region, 0, remote, 0, 1, 0))
                .hasMessageContaining("read-only");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileThatShrinksFailsTheReadAndNothingElse(boolean mappedByUs) throws IOException {
        assumeFalse(transport.matches("verbs|mlx5|gga|ofi:verbs"), "an adapter has pinned the old pages");
        Path file = file();
        Region region;
        try (FileChannel channel = FileChannel.open(file)) {
            region = mappedByUs
                    ? fabric.mapFile(file, 0, SIZE)
                    : fabric.register(channel.map(FileChannel.MapMode.READ_ONLY, 0, SIZE, Arena.ofAuto()));
        }
        Client client = connect();
        // On shm, the second read maps the file.
        for (int time = 0; time < 2; time++) {
            assertThat(peerReads(client, region.share(Access.READ).key(), SIZE)).isTrue();
            assertPeerHas(client, 0, SIZE);
        }
        cut(file, 100_100);

        // Only a file that we have open shows that its last page is partly gone.
        for (int length : mappedByUs ? new int[] {200, 10_000, 150_000} : new int[] {10_000, 150_000}) {
            Client reader = connect();
            assertThat(peerReads(
                            reader, region.share(100_000, length, Access.READ).key(), length))
                    .isFalse();
            assertThat(reader.ask(Peer.COUNT, 1)).isZero();
        }
        // This reader had the whole file open before it was cut.
        assertThat(peerReads(client, region.share(90_000, 150_000, Access.READ).key(), 150_000))
                .isFalse();
        assertThat(peerReads(client, region.share(0, 100_100, Access.READ).key(), 100_100))
                .isTrue();
        assertPeerHas(client, 0, 100_100);
    }

    @Test
    void whatCannotBeMappedSaysWhy() throws IOException {
        Path file = file();
        assertThatThrownBy(() -> fabric.mapFile(file, 1, SIZE)).hasMessageContaining("has 300000 bytes");
        assertThatThrownBy(() -> fabric.mapFile(folder, 0, 1)).hasMessageContaining("not a regular file");
        assertThatThrownBy(() -> fabric.mapFile(folder.resolve("none"), 0, 1)).isInstanceOf(NoSuchFileException.class);
        assertThatThrownBy(() -> fabric.mapFile(file, 0, 0)).isInstanceOf(IllegalArgumentException.class);

        Region region = fabric.mapFile(file, 0, SIZE);
        Client client = connect();
        RemoteRegion remote = client.share(8);
        assertThatThrownBy(() -> client.endpoint.write(region, 0, remote, 0, 8, 0))
                .hasMessageContaining("only for sharing");
        region.close();
        assertThatThrownBy(() -> region.segment().get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }
}
