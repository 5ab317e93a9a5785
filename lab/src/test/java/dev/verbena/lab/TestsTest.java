package dev.verbena.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// No test of a run in the guest or on the model goes missing unnoticed.
class TestsTest {
    private static final Pattern NEEDS_A_RUN = Pattern.compile(
            "^(?:public |final )*class (\\w+On(?:Rxe|Model)\\b|\\w+(?= extends \\w*Contract\\b))", Pattern.MULTILINE);

    /// Runs only in the JVM that the test below starts.
    static class Sample {
        @Test
        void passes() {}

        @ParameterizedTest
        @ValueSource(booleans = {true, false})
        void skipsOneCase(boolean runs) {
            assumeTrue(runs);
        }

        @Test
        @Disabled("to be noticed")
        void isDisabled() {}

        @Test
        @Exhaustive
        void isLong() {}
    }

    @Test
    void aTestThatSkipsItselfOrNeverReportsFailsTheRunUnlessItIsExcused() {
        Tests tests = new Tests(List.of(Sample.class.getName()), Set.of());
        Tests lenient = tests.maySkip("TestsTest$Sample#skipsOneCase", "TestsTest$Sample#isDisabled");

        String output = new Jvm()
                .quickStart()
                .run(GuestMain.class, Sample.class.getName())
                .successfully();

        assertThat(lenient.check(output)).isEqualTo(Lab.isExhaustive() ? 3 : 2);
        assertThatThrownBy(() -> tests.check(output))
                .hasMessageEndingWith(":\nTestsTest$Sample#isDisabled\nTestsTest$Sample#skipsOneCase");
        assertThatThrownBy(() -> lenient.check(output.replaceAll(".*#passes.*", "")))
                .hasMessageEndingWith(":\nTestsTest$Sample#passes");
        assertThatThrownBy(() -> new Tests(List.of(Lab.class.getName()), Set.of()).check(output))
                .hasMessageContaining("has no tests");
    }

    @Test
    void everyClassForTheGuestOrTheModelIsInARun() throws IOException {
        List<Path> modules;
        try (Stream<Path> folders = Files.list(Lab.root())) {
            modules = folders.map(folder -> folder.resolve("src/test/java"))
                    .filter(Files::isDirectory)
                    .toList();
        }
        int found = 0;
        for (Path module : modules) {
            StringBuilder sources = new StringBuilder();
            try (Stream<Path> files = Files.walk(module)) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    sources.append(Files.readString(file));
                }
            }
            List<String> classes = NEEDS_A_RUN
                    .matcher(sources)
                    .results()
                    .map(match -> match.group(1))
                    .toList();
            found += classes.size();
            assertThat(classes.stream().filter(name -> !isListed(name, sources)))
                    .as("classes that nothing runs, in %s", module)
                    .isEmpty();
        }
        assertThat(found).isGreaterThan(40);
    }

    private static boolean isListed(String name, CharSequence sources) {
        return Pattern.compile("\\b" + name + "\\.class(?!\\.)")
                .matcher(sources)
                .find();
    }
}
