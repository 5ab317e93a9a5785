package dev.verbena.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Server;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/// The nested samples are a user's tests, of which some fail on purpose. Surefire does not run them by itself.
class LabExtensionTest {
    @OnModel(devices = 2, roce = true)
    static class Mixed {
        static Fabric fabric;

        @BeforeAll
        static void open() {
            fabric = Fabric.builder().transports("verbs").open();
        }

        @AfterAll
        static void close() {
            fabric.close();
        }

        @Test
        void passes() throws InterruptedException {
            assertThat(deviceOfAConnection(fabric)).startsWith("mlx5_");
        }

        @Test
        void fails() {
            System.out.print("no line end");
            throw new IllegalStateException("on\npurpose");
        }

        @Test
        void aborts() {
            assumeTrue(false);
        }

        @ParameterizedTest
        @ValueSource(ints = {1, 2})
        void onlyOdd(int number) {
            assertThat(number).isOdd();
        }

        @TestFactory
        List<DynamicTest> factory() {
            return List.of(
                    DynamicTest.dynamicTest("made", () -> assertThat(fabric).isNull()));
        }

        @Nested
        class Inner {
            @Test
            void nested() {
                assertThat(fabric.transports()).containsExactly("verbs");
            }
        }
    }

    @OnModel
    static class Dying {
        @Test
        void halts() {
            Runtime.getRuntime().halt(7);
        }
    }

    @InGuest
    static class OnRxe {
        @Test
        void connects() throws InterruptedException {
            try (Fabric fabric = Fabric.builder()
                    .transports("verbs")
                    .connectTimeout(Duration.ofMinutes(2))
                    .open()) {
                assertThat(deviceOfAConnection(fabric)).isEqualTo("rxe0");
            }
        }
    }

    private static String deviceOfAConnection(Fabric fabric) throws InterruptedException {
        try (Server server = fabric.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Connection client = fabric.connect(server.address())) {
            return client.lanes().getFirst().device();
        }
    }

    private static Map<String, String> run(Class<?> tests) {
        Map<String, String> results = new HashMap<>();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(tests))
                                .build(),
                        new TestExecutionListener() {
                            @Override
                            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                                if (test.isTest() || result.getThrowable().isPresent()) {
                                    results.put(
                                            test.getLegacyReportingName(),
                                            result.getStatus()
                                                    + result.getThrowable()
                                                            .map(thrown -> " " + thrown.getMessage())
                                                            .orElse(""));
                                }
                            }
                        });
        return results;
    }

    @Test
    @Tag("slow")
    void eachTestEndsAsItDidOnTheModel() {
        Map<String, String> results = run(Mixed.class);
        assertThat(results)
                .hasSize(7)
                .containsEntry("passes()", "SUCCESSFUL")
                .containsEntry("nested()", "SUCCESSFUL")
                .containsEntry("onlyOdd(int)[1]", "SUCCESSFUL");
        assertThat(results.get("fails()"))
                .startsWith("FAILED")
                .contains("IllegalStateException: on\npurpose", "Mixed.fails");
        assertThat(results.get("aborts()")).startsWith("ABORTED");
        assertThat(results.get("onlyOdd(int)[2]")).startsWith("FAILED");
        assertThat(results.get("factory()")).startsWith("FAILED");
    }

    @Test
    @Tag("slow")
    void aJvmThatDiesFailsItsTests() {
        assertThat(run(Dying.class).get("halts()")).startsWith("FAILED").contains("status 7");
    }

    @Test
    @Tag("slow")
    @Timeout(600)
    void theGuestHasAKernelDevice() {
        assertThat(run(OnRxe.class)).isEqualTo(Map.of("connects()", "SUCCESSFUL"));
    }
}
