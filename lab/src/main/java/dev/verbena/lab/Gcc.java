package dev.verbena.lab;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Compiles the lab's C, with every warning an error.
public final class Gcc {
    private static final List<String> COMMAND = List.of("gcc", "-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror");

    private Gcc() {}

    public static Child.Result run(Object... arguments) {
        return Child.run(Stream.concat(COMMAND.stream(), Stream.of(arguments).map(String::valueOf))
                .toList());
    }

    /// Builds `lab/src/main/c/NAME.c`, with its version script `NAME.map` if it has one, as a shared library.
    public static Path standIn(String name, Path library, String... flags) {
        Path folder = Lab.root().resolve("lab/src/main/c");
        List<Object> arguments = new ArrayList<>(List.of("-shared", "-fPIC", "-o", library));
        arguments.add(folder.resolve(name + ".c"));
        Path versions = folder.resolve(name + ".map");
        if (Files.exists(versions)) {
            arguments.add("-Wl,--version-script=" + versions);
        }
        arguments.addAll(List.of(flags));
        run(arguments.toArray()).successfully();
        return library;
    }
}
