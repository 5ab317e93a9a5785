package dev.verbena.contract;

import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import dev.verbena.lab.Tests;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// The whole suite on the ConnectX model, between two functions of one adapter.
@Tag("slow")
@Tag("runs-once")
class ModelTest {
    static String[][] runs() {
        return new String[][] {{"roce", "mlx5"}, {"ib", Lab.isExhaustive() ? "mlx5 gga" : "gga"}};
    }

    @ParameterizedTest
    @MethodSource("runs")
    @Timeout(value = 40, unit = TimeUnit.MINUTES)
    void theSuitePassesOnTheModel(String link, String transports) {
        // Only the peers start quickly, since the test for garbage wants the optimizing compiler.
        Jvm jvm = new Jvm()
                .property("verbena.lab.quickStart", true)
                .property("verbena.lab.contract.transports", transports)
                .property("verbena.lab.contract.peerDevice", "mlx5_1");
        Tests tests = Contract.onAdapter();
        if (transports.contains("gga")) {
            tests = tests.maySkip(
                    "FlowTest#bothEndsSayWhyAClosedShareEndedTheirConnection",
                    "GpuMemoryTest#atomicsAreAtomicWhereTheTransportHasThem");
        }
        try (Model model = new Model(link)) {
            model.run(jvm, tests);
        }
    }
}
