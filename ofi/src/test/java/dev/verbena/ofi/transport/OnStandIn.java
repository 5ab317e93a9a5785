package dev.verbena.ofi.transport;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/// The base of tests on the stand-in's hardware providers. Each scenario needs a JVM, since a library reads its
/// variables once.
abstract class OnStandIn {
    static final String V1_21 = "STRICT_FABRIC_VERSION=0x10015";

    private static String library;

    @BeforeAll
    static void build(@TempDir Path folder) {
        library = Lab.strictLibfabric(folder);
    }

    static Jvm jvm() {
        return new Jvm().quickStart().property("verbena.library.fabric", library);
    }

    static Child.Result run(Class<?> main, String argument, String... variables) {
        return run(jvm().command(main, argument), variables);
    }

    static Child.Result run(List<String> command, String... variables) {
        return Child.run(Stream.of(List.of("env"), List.of(variables), command)
                .flatMap(List::stream)
                .toList());
    }
}
