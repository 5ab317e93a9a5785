package dev.verbena.lab;

import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Runs tests in `lab/softroce`, a guest with a real kernel RDMA device and no network card.
///
/// Booting takes seconds, so a host test starts one guest for many test classes.
public final class Guest {
    /// The addresses of the device `rxe0`. They exist only inside the guest.
    public static final InetAddress IPV4 = InetAddress.ofLiteral("192.0.2.1");

    public static final InetAddress IPV6 = InetAddress.ofLiteral("2001:db8::1");

    /// What makes a JVM start sooner on an emulated processor.
    public static final List<String> JVM_OPTIONS = List.of(
            "-XX:+UseSerialGC",
            // The optimizing compiler costs more than it saves.
            "-XX:TieredStopAtLevel=1",
            // Moving the archived classes to a random address takes seconds.
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:ArchiveRelocationMode=0");

    private static final String INSIDE = "verbena.lab.guest";

    private Guest() {}

    public static boolean isInside() {
        return Boolean.getBoolean(INSIDE);
    }

    /// Runs test classes in a new guest, and prints each test's outcome.
    ///
    /// @return how many passed
    /// @throws AssertionError if any failed, skipped itself or never ran
    public static long run(Jvm jvm, Class<?>... tests) {
        return run(jvm, List.of(), Tests.of(tests));
    }

    /// Runs tests in a new guest, whose JVMs start sooner for having the classes of some tests on the host.
    public static long run(Jvm jvm, List<Class<?>> rehearsals, Tests tests) {
        List<String> command = new ArrayList<>(
                List.of("env", "-C", Lab.root().toString(), "JAVA_HOME=" + System.getProperty("java.home")));
        command.add(Lab.root().resolve("lab/softroce").toString());
        command.addAll(List.of("--share", System.getProperty("localRepository")));
        JVM_OPTIONS.forEach(jvm::option);
        Object[] rehearsed = Stream.concat(Stream.of(Rehearsal.class), rehearsals.stream())
                .map(Class::getName)
                .toArray();
        ClassCache.prepare(jvm, Path.of("target", "guest").toAbsolutePath(), GuestMain.class, rehearsed);
        command.addAll(jvm.property(INSIDE, true)
                .command(GuestMain.class, tests.selected().toArray()));
        try (Child guest = Child.start(command)) {
            guest.echo();
            return tests.check(guest.finish(Duration.ofMinutes(1)).successfully());
        }
    }
}
