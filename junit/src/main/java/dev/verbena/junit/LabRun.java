package dev.verbena.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.opentest4j.TestAbortedException;

/// One class's run in the lab.
record LabRun(List<Outcome> outcomes, int exitStatus) {
    /// These make a JVM start sooner on an emulated processor.
    private static final List<String> GUEST_OPTIONS =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0");

    /// @param model null for the guest
    static LabRun of(Class<?> tests, @Nullable OnModel model) throws IOException, InterruptedException {
        List<Path> classPath = Stream.of(
                        URI.create(tests.getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .toString())
                                .getPath(),
                        System.getProperty("java.class.path"),
                        System.getProperty("jdk.module.path", ""))
                .flatMap(Pattern.compile(File.pathSeparator)::splitAsStream)
                .filter(entry -> !entry.isEmpty())
                .map(entry -> Path.of(entry).toAbsolutePath().normalize())
                .filter(Files::exists)
                .distinct()
                .toList();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-ea",
                "--enable-native-access=ALL-UNNAMED"));
        command.addAll(model == null ? GUEST_OPTIONS : List.of());
        // Build tools set a test's properties after the JVM has started, so its arguments do not show them all.
        System.getProperties().stringPropertyNames().stream()
                .filter(name ->
                        !name.matches("(java|jdk|sun|os|user|file|path|line|native|std(in|out|err)|surefire)\\..*"))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of(
                "-cp",
                classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)),
                LabMain.class.getName(),
                tests.getName()));
        return run(
                model == null
                        ? RdmaLab.inGuest(command, foldersOf(classPath))
                        : RdmaLab.onModel(command, model.devices(), model.roce()));
    }

    /// Ends as a test ended in the lab.
    void replay(String test) {
        for (Outcome outcome : outcomes) {
            if (outcome.status() == Status.FAILED && outcome.concerns(test)) {
                throw new AssertionError("in the lab: " + outcome.reason());
            }
        }
        for (Outcome outcome : outcomes) {
            if (outcome.status() == Status.ABORTED && (test + "/").startsWith(outcome.id() + "/")) {
                throw new TestAbortedException(
                        outcome.reason().lines().findFirst().orElse(""));
            }
        }
        if (outcomes.stream().noneMatch(outcome -> outcome.id().equals(test))) {
            throw new AssertionError("the test did not finish in the lab, whose JVM ended with status " + exitStatus
                    + "; see the output above, and give a parameterized test the same parameters in every run");
        }
    }

    private static LabRun run(ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.redirectErrorStream(true).start();
        Thread stopper = new Thread(() -> stop(process));
        Runtime.getRuntime().addShutdownHook(stopper);
        List<Outcome> outcomes = new CopyOnWriteArrayList<>();
        // Reading a pipe cannot be interrupted, so it has a thread of its own.
        Thread reader = Thread.ofPlatform()
                .daemon()
                .start(() -> process.inputReader(UTF_8)
                        .lines()
                        .forEach(line ->
                                Outcome.parse(line).ifPresentOrElse(outcomes::add, () -> System.out.println(line))));
        try {
            process.getOutputStream().close();
            int status = process.waitFor();
            reader.join();
            return new LabRun(List.copyOf(outcomes), status);
        } finally {
            stop(process);
            Runtime.getRuntime().removeShutdownHook(stopper);
        }
    }

    private static void stop(Process process) {
        process.descendants().forEach(ProcessHandle::destroy);
        process.destroy();
    }

    /// The guest has room for only a few shared folders, so those with a near ancestor are shared as one.
    private static List<Path> foldersOf(List<Path> classPath) {
        Path current = Path.of("").toAbsolutePath();
        return classPath.stream()
                .filter(entry -> !entry.startsWith(current) && !entry.startsWith("/usr"))
                .map(entry -> Files.isDirectory(entry)
                        ? entry
                        : entry.resolveSibling(".").normalize())
                .map(folder ->
                        folder.getNameCount() <= 3 ? folder : folder.getRoot().resolve(folder.subpath(0, 3)))
                .distinct()
                .sorted()
                .toList();
    }
}
