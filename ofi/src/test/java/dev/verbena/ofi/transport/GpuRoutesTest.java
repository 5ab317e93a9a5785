package dev.verbena.ofi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.Share;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.lab.Gpus;
import dev.verbena.ofi.transport.Node.End;
import dev.verbena.spi.support.GpuDistance;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Which route a GPU's memory takes on the stand-ins for libfabric and CUDA. The contract suite has its rules.
@Tag("slow")
@Tag("system-libfabric")
class GpuRoutesTest extends OnStandIn {
    private static final int SIZE = 100_000;

    /// For each of "TRANSPORT@GPU", writes from GPU to GPU, and prints the route and what a closed share does.
    static final class Routes {
        public static void main(String[] arguments) {
            for (String argument : arguments[0].split(" ", -1)) {
                String[] parts = argument.split("@", -1);
                try (CudaDevice gpu = Cuda.open(Integer.parseInt(parts[1]));
                        Node client = new Node(parts[0]);
                        Node server = new Node(parts[0])) {
                    System.out.println(argument + " " + copy(gpu, client, server));
                }
            }
        }

        private static String copy(CudaDevice gpu, Node client, Node server) {
            byte[] sent = new byte[SIZE];
            byte[] found = new byte[SIZE];
            new Random(15).nextBytes(sent);
            CudaMemory source = gpu.allocate(SIZE);
            CudaMemory target = gpu.allocate(SIZE + 5000);
            source.write(0, MemorySegment.ofArray(sent));
            Region local = source.register(client.fabric);
            Share share = target.register(server.fabric).share(5000, SIZE, Access.READ_WRITE);
            End end = client.connect(server);
            RemoteRegion remote = Node.open(end, share, client, server);

            assertThat(end.endpoint.write(local, 0, remote, 0, SIZE, 0)).isTrue();
            Node.until(() -> end.completed == 2, client, server);
            assertThat(end.failures).isEmpty();
            target.read(5000, MemorySegment.ofArray(found));
            assertThat(found).isEqualTo(sent);
            Route route = end.endpoint.route(local, remote);

            share.close();
            assertThat(end.endpoint.read(local, 0, remote, 0, 8, 0)).isTrue();
            Node.until(() -> end.completed == 3, client, server);
            assertThat(end.failures).as("reads of a closed share that failed").hasSize(1);
            return (route.kind() + " " + route.reason()).strip();
        }
    }

    private static List<String> routes(String cases, String... variables) {
        return run(jvm().property("verbena.library.cuda", Gpus.standIn()).command(Routes.class, cases), variables)
                .successfully()
                .lines()
                .toList();
    }

    @Test
    void aDmabufComesFirstThenTheAddressAndThenStaging() {
        List<String> lines = routes("ofi:efa@0 ofi:cxi@1 ofi:efa@2", V1_21, "STRICT_FABRIC_LOG=1");

        int first = lines.indexOf("ofi:efa@0 DIRECT");
        int second = lines.indexOf("ofi:cxi@1 DIRECT");
        assertThat(first).as("%s", lines).isPositive();
        assertThat(lines.subList(0, first)).allMatch(line -> line.matches("registered iface=1 device=0 .* dmabuf"));
        assertThat(lines.subList(first + 1, second))
                .isNotEmpty()
                .allMatch(line -> line.matches("registered iface=1 device=1 .* length=\\d+"));
        assertThat(lines.getLast()).startsWith("ofi:efa@2 STAGED").contains("load nvidia-peermem");
    }

    /// Puts the stand-in's second device behind the GPU's PCI switch, and prints the devices of three connections.
    static final class Nearest {
        public static void main(String[] arguments) throws IOException {
            try (CudaDevice gpu = Cuda.open(0);
                    Node client = new Node("ofi:efa");
                    Node server = new Node("ofi:efa")) {
                for (String address : List.of(gpu.info().pciAddress(), "0000:02:00.0")) {
                    Path link = GpuDistance.folderOf(address);
                    Files.createDirectories(link.getParent());
                    Files.createSymbolicLink(
                            link, Files.createDirectories(Path.of(arguments[0], "devices/0000:00:01.0", address)));
                }
                for (int i = 0; i < 3; i++) {
                    Lane lane = client.connect(server).endpoint.lane(Lane.Role.MEMORY);
                    System.out.println(lane.device());
                }
            }
        }
    }

    @Test
    void connectionsPreferTheAdapterNearestAnOpenGpu(@TempDir Path sysfs) {
        List<String> command =
                jvm().property("verbena.library.cuda", Gpus.standIn()).command(Nearest.class, sysfs.toString());
        String devices = run(command, "SYSFS_PATH=" + sysfs, "STRICT_FABRIC_DEVICES=a:100,near:100,b:100")
                .successfully();

        assertThat(devices).isEqualTo("near\nnear\nnear");
    }

    @Test
    void anOldLibraryTakesTheAddressAndCachesNoRegistration() {
        assertThat(routes("ofi:verbs@0")).containsExactly("ofi:verbs@0 DIRECT");
    }

    @Test
    void aProviderWithNoDirectRouteIsStagedAndTheReasonIsGiven() {
        assertThat(routes("ofi:efa@0", "STRICT_FABRIC_GPU=none"))
                .singleElement()
                .asString()
                .contains("STAGED", "nic0-rdm has no FI_HMEM");
        assertThat(routes("ofi:efa@0", V1_21, "STRICT_FABRIC_GPU=copied"))
                .singleElement()
                .asString()
                .contains("STAGED", "without calling CUDA");
    }
}
