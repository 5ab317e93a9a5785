package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.ClassCache;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// A seeded share of the faults. `-Dverbena.lab.faults.times=N` runs N times as many, and `verbena.lab.faults.seed`
/// others.
@Tag("slow")
@Tag("runs-once")
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class FaultsTest {
    static final int TIMES = Integer.getInteger("verbena.lab.faults.times", 1);

    /// A kill costs a new JVM, so the cheap ones come more often.
    private static final String ON_A_HOST = "NONE,KILL,FREEZE,ABORT,CLOSE_IN_HANDLER,CLOSE_FROM_THREAD,NO_DESCRIPTORS,"
            + "ABORT,CLOSE_IN_HANDLER,CLOSE_FROM_THREAD";

    private static final String LOOPBACK = "127.0.0.1";

    /// Its classes are in jars, because one in a folder cannot be loaded without a free descriptor.
    private static final Jvm JVM = new Jvm().quickStart();

    @BeforeAll
    static void packClasses() {
        ClassCache.prepare(
                JVM,
                Path.of("target", "faults").toAbsolutePath(),
                FaultRun.class,
                "shm,ofi:tcp",
                "NONE",
                2,
                LOOPBACK,
                LOOPBACK);
    }

    private static void expect(int count, List<String> command) {
        try (Child run = Child.start(command)) {
            run.echo();
            assertThat(run.finish().successfully().lines().filter(line -> line.startsWith("fault ")))
                    .hasSize(count);
        }
    }

    @Test
    void onTheSoftwareTransports() {
        expect(
                40 * TIMES,
                JVM.command(FaultRun.class, "shm,tcp,ofi:tcp,ofi:shm", ON_A_HOST, 40 * TIMES, LOOPBACK, LOOPBACK));
    }

    @Test
    void onTheModel() {
        try (Model model = new Model("ib")) {
            List<String> command =
                    new ArrayList<>(JVM.command(FaultRun.class, "mlx5,gga", ON_A_HOST, 14 * TIMES, LOOPBACK, LOOPBACK));
            command.add(1, "-Dverbena.lab.contract.peerDevice=mlx5_1");
            expect(14 * TIMES, model.inside(command));
        }
    }

    @Test
    void betweenTwoNamespaces() {
        int count = 4 * Math.ceilDiv(TIMES, 3);
        try (Network near = new Network();
                Network far = near.neighbor()) {
            List<String> command = new ArrayList<>(JVM.command(
                    FaultRun.class, "tcp,ofi:tcp", "PACKET_LOSS,BLACKOUT", count, Network.NEAR, Network.FAR));
            command.addAll(far.fromItsNeighbor());
            expect(count, near.inside(command));
        }
    }
}
