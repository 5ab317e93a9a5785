package dev.verbena.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.platform.engine.TestExecutionResult;

/// How a test or a group of tests ended in the lab. It comes back as a line of the second JVM's output.
///
/// @param id JUnit's unique id, which is the same in both JVMs
/// @param reason the stack trace, if it did not succeed
record Outcome(String id, TestExecutionResult.Status status, String reason) {
    private static final Pattern LINE = Pattern.compile("verbena-lab-outcome (\\S+) (\\S+) (\\S*)$");

    /// A test's own output may stand before it on the line.
    static Optional<Outcome> parse(String line) {
        return LINE.matcher(line)
                .results()
                .findFirst()
                .map(match -> new Outcome(
                        decode(match.group(1)),
                        TestExecutionResult.Status.valueOf(match.group(2)),
                        decode(match.group(3))));
    }

    String toLine() {
        return "verbena-lab-outcome " + encode(id) + " " + status + " " + encode(reason);
    }

    /// Returns whether this is of a test itself, of a group that holds it, or of a dynamic test that it made.
    boolean concerns(String test) {
        return id.equals(test) || test.startsWith(id + "/") || id.startsWith(test + "/");
    }

    private static String encode(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private static String decode(String text) {
        return new String(Base64.getDecoder().decode(text), UTF_8);
    }
}
