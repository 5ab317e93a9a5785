package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.ModelControl;
import dev.verbena.lab.Tests;
import dev.verbena.verbs.ConnectionManager;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Runs the classes whose names end in `OnModel`, which need the model's devices.
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ModelTest {
    @TempDir
    static Path folder;

    private static void runEverythingOn(String link, String... excused) {
        Jvm jvm = new Jvm().property("verbena.library.cuda", Gpus.standIn());
        try (Model model = new Model(link).with("MLX5SIM_LOG_MMO_MAX", 16)) {
            model.run(
                    jvm,
                    Tests.of(
                                    DataPathOnModel.class,
                                    PreparedOnModel.class,
                                    KeptAfterCloseOnModel.class,
                                    ReadOnlyOnModel.class,
                                    QueuesOnModel.class,
                                    Libmlx5FaultsOnModel.class,
                                    WorkEntriesOnModel.class,
                                    DevxOnModel.class,
                                    FirmwareQuirksOnModel.class,
                                    PlacementOnModel.class,
                                    DmaEngineOnModel.class,
                                    TransportsOnModel.class)
                            .maySkip(excused));
        }
    }

    @Test
    void theApiWorksOnRoce() {
        runEverythingOn("roce");
    }

    @Test
    @Tag("slow")
    void theApiWorksOnInfiniband() {
        runEverythingOn(
                "ib",
                "Libmlx5FaultsOnModel#aPostThatWaitsForAnExtendedPollDoesNotStopTheJvm",
                "QueuesOnModel#aPathOnRoceNeedsAGidThatCanBeResolved");
    }

    /// The barrier that aarch64 uses, the doorbell that a virtual machine has, and a libmlx5 of the user's own.
    @Test
    @Tag("slow")
    void theDataPathWorksWithACalledBarrierNoBlueFlameAndAChosenLibrary() throws IOException {
        Path installed = Path.of(Gcc.run("-print-file-name=libmlx5.so.1").successfully());
        Path chosen = Files.copy(installed, folder.resolve("libmlx5.so.1"));
        try (Model model = new Model("ib").with("MLX5SIM_WITHOUT", "blueflame")) {
            model.run(
                    new Jvm().property("verbena.mlx5.barrier", "call").property("verbena.library.mlx5", chosen),
                    DataPathOnModel.class,
                    WorkEntriesOnModel.class);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "devx   | mlx5: mlx5_0 is unusable: opening mlx5_0 with DEVX failed | usable: [verbs]",
                "mmo    | gga: mlx5_0 is unusable: it has no DMA engine             | engine: mlx5_0 cannot copy",
                "alias  | gga: mlx5_0 is unusable: it cannot share keys             | usable: [mlx5, verbs]",
                "export | the firmware refused ALLOW_OTHER_VHCA_ACCESS              | usable: [mlx5, verbs]",
                "ece    | ece: this queue pair has no ECE                           | usable: [gga, mlx5, verbs]"
            })
    void aMissingCapabilityIsExplained(String capability, String reason, String outcome) {
        try (Model model = new Model("ib").with("MLX5SIM_WITHOUT", capability)) {
            assertThat(Child.run(model.inside(new Jvm().quickStart().command(Report.class)))
                            .successfully())
                    .contains(reason, outcome, "objects: 0", "shared: mlx5_0 is the connection manager's");
        }
    }

    @Test
    void theVendorsPortQueryIsUsedWhereTheLibraryHasIt() {
        Path library = Gcc.standIn("vendor_mlx5", folder.resolve("libvendormlx5.so"), "-Wl,--no-as-needed", "-lmlx5");
        try (Model model = new Model("ib")) {
            assertThat(Child.run(model.inside(new Jvm()
                                    .quickStart()
                                    .property("verbena.library.mlx5", library)
                                    .command(Report.class)))
                            .successfully())
                    .contains(
                            "port: [OptionalInt[11], OptionalInt.empty, OptionalInt[13], OptionalLong.empty, OptionalLong[15], OptionalInt[16], 17]");
        }
    }

    @Test
    void missingLibrariesAreExplained() {
        try (Model model = new Model("ib")) {
            assertThat(Child.run(model.inside(new Jvm()
                                    .quickStart()
                                    .property("verbena.library.mlx5", "absent.so")
                                    .property("verbena.library.cuda", "absent.so")
                                    .command(Report.class)))
                            .successfully())
                    .contains(
                            "mlx5: mlx5_0 is unusable: libmlx5 could not be loaded",
                            "usable: [verbs]",
                            "gpu: libcuda could not be loaded");
        }
    }

    /// Prints what works on the model.
    static final class Report {
        private Report() {}

        static void main() {
            Fabric.survey().forEach(status -> System.out.println(status.name() + ": " + status.reason()));
            try (Fabric fabric = Fabric.builder().transports("gga,mlx5,verbs").open()) {
                System.out.println("usable: " + fabric.transports());
            }
            print("engine", domain -> Mlx5Device.of(domain.device()).openDmaEngine(domain, (_, _) -> {}));
            print(
                    "ece",
                    domain -> domain.queuePair(
                                    QueuePair.Type.RC,
                                    domain.device().completionQueue(8).open())
                            .open()
                            .ece());
            print("port", domain -> {
                Mlx5Port port = Mlx5Device.of(domain.device()).port(1);
                return List.of(
                        port.vport(),
                        port.vhcaId(),
                        port.switchOwnerVhcaId(),
                        port.receiveSteeringAddress(),
                        port.sendSteeringAddress(),
                        port.metadata(),
                        port.metadataMask());
            });
            try {
                Gpu.open(0).close();
            } catch (VerbsException e) {
                System.out.println("gpu: " + e.getMessage());
            }
            System.out.println("objects: " + ModelControl.objects());
            // Last, since librdmacm never closes its devices.
            try {
                Mlx5Device.of(sharedDevice()).allocateRingsKeptAliveByCaller(new RingAllocator() {
                    @Override
                    public MemorySegment allocate(long size) {
                        return Arena.global().allocate(size, 4096);
                    }

                    @Override
                    public void free(MemorySegment memory) {}
                });
            } catch (UnsupportedOperationException | VerbsException e) {
                System.out.println("shared: " + e.getMessage());
            }
        }

        private static VerbsDevice sharedDevice() {
            return ConnectionManager.devices().stream()
                    .filter(device -> device.info().name().equals("mlx5_0"))
                    .findFirst()
                    .orElseThrow();
        }

        private static void print(String what, Function<ProtectionDomain, Object> attempt) {
            try (VerbsDevice device = Mlx5.open("mlx5_0")) {
                System.out.println(what + ": " + attempt.apply(device.openProtectionDomain()));
            } catch (VerbsException e) {
                System.out.println(what + ": " + e.getMessage());
            }
        }
    }
}
