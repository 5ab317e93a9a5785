package dev.verbena.junit;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/// The second JVM's entry. It runs one class's tests, and prints each [Outcome].
final class LabMain implements TestExecutionListener {
    static final String INSIDE = "dev.verbena.junit.inside";

    /// A test may replace `System.out`.
    private final PrintStream out = System.out;

    private LabMain() {}

    static void main(String[] arguments) {
        System.setProperty(INSIDE, "true");
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(arguments[0]))
                                .build(),
                        new LabMain());
        System.exit(0);
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        out.println(new Outcome(test.getUniqueId(), TestExecutionResult.Status.ABORTED, reason).toLine());
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        StringWriter trace = new StringWriter();
        result.getThrowable().ifPresent(thrown -> thrown.printStackTrace(new PrintWriter(trace)));
        out.println(new Outcome(test.getUniqueId(), result.getStatus(), trace.toString()).toLine());
    }
}
