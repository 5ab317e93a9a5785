package dev.verbena.lab;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The jars of the last release, which `./run-tests` builds.
public final class Release {
    /// The modules that users depend on.
    public static final List<String> LIBRARIES = List.of("ffi", "core", "verbs", "mlx5", "ofi", "netty");

    private Release() {}

    /// Returns whether tests against the release should run. In CI they always should.
    public static boolean isExpected() {
        return System.getenv("VERBENA_LAB_RELEASE") != null || System.getenv("CI") != null;
    }

    public static Path jar(String module) {
        String folder = System.getenv("VERBENA_LAB_RELEASE");
        Path jar = folder == null ? null : Path.of(folder, "verbena-" + module + ".jar");
        if (jar == null || !Files.exists(jar)) {
            throw new IllegalStateException(
                    "VERBENA_LAB_RELEASE names no folder with the release's jars; run the tests with ./run-tests");
        }
        return jar;
    }

    /// Returns a JVM on this one's class path, with the release's jars in place of some of today's modules.
    public static Jvm jvmWith(List<String> modules) {
        Stream<String> kept = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> modules.stream().noneMatch(module -> isMainCodeOf(module, Path.of(entry))));
        Stream<String> released = modules.stream().map(module -> jar(module).toString());
        return new Jvm().classPath(Stream.concat(released, kept).collect(Collectors.joining(File.pathSeparator)));
    }

    private static boolean isMainCodeOf(String module, Path entry) {
        return entry.endsWith(module + "/target/classes")
                || String.valueOf(entry.getFileName()).startsWith("verbena-" + module + "-");
    }
}
