package dev.verbena.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/// Runs the named tests without Maven, as in the guest. It is apart from [Guest], which must load without JUnit.
public final class GuestMain {
    private GuestMain() {}

    public static void main(String[] tests) {
        // JUnit's only switch for its Flight Recorder events, which take seconds to set up here.
        System.setProperty("org.graalvm.nativeimage.imagecode", "");
        var request = LauncherDiscoveryRequestBuilder.request()
                .configurationParameter("junit.jupiter.execution.timeout.default", "180s");
        Stream.of(tests)
                .forEach(name -> request.selectors(
                        name.contains("#")
                                ? DiscoverySelectors.selectMethod(name)
                                : DiscoverySelectors.selectClass(name)));
        SummaryGeneratingListener summary = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request.build(), summary, new Reporter());
        TestExecutionSummary totals = summary.getSummary();
        totals.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 12);
        System.exit(totals.getTotalFailureCount() == 0 && totals.getTestsSucceededCount() > 0 ? 0 : 1);
    }

    private static final class Reporter implements TestExecutionListener {
        private long started;

        @Override
        public void executionStarted(TestIdentifier test) {
            started = System.nanoTime();
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest()) {
                long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - started);
                System.out.println(result.getStatus() + " " + test.getLegacyReportingName() + ", " + seconds + " s");
            }
        }
    }
}
