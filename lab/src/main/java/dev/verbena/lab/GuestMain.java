package dev.verbena.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/// Runs the named tests without Maven, as in the guest. It is apart from [Guest], which must load without JUnit.
public final class GuestMain {
    /// The outcome of a test that is [Exhaustive], in a run that is not.
    static final String POSTPONED = "POSTPONED";

    private GuestMain() {}

    public static void main(String[] tests) {
        // JUnit's only switch for its Flight Recorder events, which take seconds to set up here.
        System.setProperty("org.graalvm.nativeimage.imagecode", "");
        SummaryGeneratingListener summary = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request(tests), summary, new Reporter());
        TestExecutionSummary totals = summary.getSummary();
        totals.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 12);
        System.exit(totals.getTotalFailureCount() == 0 && totals.getTestsSucceededCount() > 0 ? 0 : 1);
    }

    private static LauncherDiscoveryRequest request(String... tests) {
        var request = LauncherDiscoveryRequestBuilder.request()
                .configurationParameter("junit.jupiter.execution.timeout.default", "180s");
        for (String name : tests) {
            request.selectors(
                    name.contains("#") ? DiscoverySelectors.selectMethod(name) : DiscoverySelectors.selectClass(name));
        }
        return request.build();
    }

    /// Returns `Class#method` or `Class`, with no package.
    private static String nameOf(TestIdentifier test) {
        String name = switch (test.getSource().orElse(null)) {
            case MethodSource method -> method.getClassName() + "#" + method.getMethodName();
            case ClassSource type -> type.getClassName();
            case null, default -> "";
        };
        return Tests.withoutPackage(name);
    }

    private static final class Reporter implements TestExecutionListener {
        private long started;

        @Override
        public void executionStarted(TestIdentifier test) {
            started = System.nanoTime();
        }

        @Override
        public void executionSkipped(TestIdentifier test, String reason) {
            String outcome = reason.contains(Exhaustive.REASON) ? POSTPONED : "DISABLED";
            System.out.println(outcome + " " + nameOf(test) + ", " + reason);
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest()) {
                long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - started);
                // What follows the method's name numbers the cases of a parameterized test or class.
                String cases = test.getLegacyReportingName().replaceFirst("^[^)]*\\)", "");
                System.out.println(
                        (result.getStatus() + " " + nameOf(test) + " " + cases).strip() + ", " + seconds + " s");
            }
        }
    }
}
