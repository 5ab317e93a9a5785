package dev.verbena.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllocatorTest {
    private static long count(String folderOrFile) throws IOException {
        Path path = Path.of(folderOrFile);
        try (Stream<?> entries = Files.isDirectory(path) ? Files.list(path) : Files.lines(path)) {
            return entries.count();
        }
    }

    private static long residentKib() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssShmem"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    /// Whether it then gives them is up to the system's settings.
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aLargeRegionAsksForHugePages(String transport) throws IOException {
        assumeTrue(Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")));
        try (Fabric fabric = Fabric.builder().transports(transport).open()) {
            long address = fabric.allocate(4 << 20).segment().address();
            String mapping = Stream.of(
                            Files.readString(Path.of("/proc/self/smaps")).split("\n(?=\\p{XDigit}+-)"))
                    .filter(entry -> Long.parseUnsignedLong(entry.split("[- ]", 3)[1], 16) > address)
                    .findFirst()
                    .orElseThrow();
            assertThat(mapping).containsPattern("VmFlags:.* hg");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void regionsAreZeroedApartAndCounted(String transport) throws IOException {
        Random random = new Random(1);
        long slabs = Files.readString(Path.of("/proc/self/maps")).split("verbena-slab", -1).length;
        try (Fabric fabric = Fabric.builder().transports(transport).open()) {
            List<Region> live = new ArrayList<>();
            for (int step = 0; step < 1500; step++) {
                if (live.size() > 60 || (!live.isEmpty() && random.nextInt(3) == 0)) {
                    live.remove(random.nextInt(live.size())).close();
                    continue;
                }
                MemorySegment added = keep(live, fabric.allocate(1 + random.nextInt(1 << random.nextInt(23))));
                assertThat(added.address() % 4096).isZero();
                for (long at : new long[] {0, random.nextLong(added.byteSize()), added.byteSize() - 1}) {
                    assertThat(added.get(JAVA_BYTE, at)).isZero();
                }
                added.fill((byte) -1);
                assertThat(live.stream()
                                .filter(other -> other.segment()
                                        .asOverlappingSlice(added)
                                        .isPresent()))
                        .hasSize(1);
            }
            assertThat(fabric.memory().allocated())
                    .isEqualTo(live.stream()
                            .mapToLong(region -> Allocator.costOf(region.size()))
                            .sum());
            live.forEach(Region::close);
            assertThat(fabric.memory().allocated()).isZero();
        }
        assertThat(Files.readString(Path.of("/proc/self/maps")).split("verbena-slab", -1))
                .hasSize((int) slabs);
    }

    private static MemorySegment keep(List<Region> live, Region region) {
        live.add(region);
        return region.segment();
    }

    @Test
    void theLimitIsNamedAndRoomComesBack() {
        try (Fabric fabric =
                Fabric.builder().transports("shm").memoryLimit(1 << 20).open()) {
            Region first = fabric.allocate(900_000);

            assertThatThrownBy(() -> fabric.allocate(200_000))
                    .isInstanceOf(TransportException.class)
                    .hasMessageContaining("memoryLimit is 1048576; close regions, or raise the limit");
            first.close();
            assertThat(fabric.allocate(1 << 20).size())
                    .isEqualTo(fabric.memory().limit());
        }
    }

    /// Runs in a JVM of its own, with few descriptors and nothing else in shared memory.
    static final class Crowd {
        public static void main(String[] arguments) throws IOException {
            try (Fabric fabric = Fabric.builder().transports("shm,tcp").open()) {
                givesMemoryBackUnderAnOpenKey(fabric);
                long mappings = count("/proc/self/maps");
                long descriptors = count("/proc/self/fd");
                int regions = Integer.parseInt(arguments[0]);
                for (int i = 0; i < regions; i++) {
                    fabric.allocate(64).share(Access.READ);
                }
                assertThat(count("/proc/self/fd") - descriptors).isLessThan(3 + regions / 16_000);
                assertThat(count("/proc/self/maps") - mappings).isLessThan(100 + regions / 10_000);

                Path file = Path.of(System.getProperty("java.home"), "release");
                assertThatThrownBy(() -> {
                            while (fabric.mapFile(file, 0, 1).size() > 0) {}
                        })
                        .hasMessageContaining("ulimit -n");
                fabric.newWorker().listen(Loopback.ANY_PORT, _ -> {});
                // Closing each region's arena takes a handshake with every thread.
                Runtime.getRuntime().halt(0);
            }
        }

        private static void givesMemoryBackUnderAnOpenKey(Fabric fabric) throws IOException {
            Worker worker = fabric.newWorker();
            Loopback.End client = new Loopback.End();
            client.endpoint = worker.connect(new Loopback.Server(worker).address, client);
            while (!client.connected) {
                worker.poll();
            }
            Region large = fabric.allocate(64 << 20);
            large.segment().fill((byte) 1);
            RemoteRegion open = client.endpoint.remote(large.share(Access.READ).key());
            client.endpoint.read(fabric.allocate(8), 0, open, 0, 8, 0);
            long before = residentKib();
            large.close();
            assertThat(before - residentKib()).isGreaterThan(60_000);
            assertThat(fabric.memory().mapped()).isGreaterThan(64 << 20);
        }
    }

    @Test
    void descriptorsAndMappingsFollowBytesAndLeaveTheJvmRoom() {
        List<String> command = new ArrayList<>(List.of("prlimit", "--nofile=1024"));
        command.addAll(new Jvm().option("-Xmx2g").command(Crowd.class, Lab.isExhaustive() ? 1_000_000 : 70_000));

        Child.Result result = Child.run(command);

        assertThat(result.status()).as(result.err()).isZero();
    }
}
