package dev.verbena.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/// A process that a test started. Closing it kills it.
public final class Child implements AutoCloseable {
    /// In the guest, a JVM and its peer can take most of a minute only to start.
    private static final Duration PATIENCE =
            Duration.ofSeconds(Long.getLong("verbena.lab.patience", Guest.isInside() ? 150 : 60));

    private final List<String> command;
    private final Process process;
    private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();
    private final List<String> output = new CopyOnWriteArrayList<>();
    private final List<String> errors = new CopyOnWriteArrayList<>();
    private final List<Thread> readers;

    /// What a finished process left.
    public record Result(int status, String out, String err) {
        /// Returns the standard output, or fails with all that the process said.
        public String successfully() {
            if (status != 0) {
                throw new AssertionError("exit status " + status + "\n" + out + "\n" + err);
            }
            return out;
        }
    }

    public Child(ProcessBuilder builder) {
        command = List.copyOf(builder.command());
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        readers = List.of(
                Thread.ofPlatform().daemon().start(() -> {
                    drain(process.inputReader(UTF_8), line -> {
                        output.add(line);
                        unread.add(Optional.of(line));
                    });
                    unread.add(Optional.empty());
                }),
                Thread.ofPlatform().daemon().start(() -> drain(process.errorReader(UTF_8), errors::add)));
    }

    public static Child start(List<String> command) {
        return new Child(new ProcessBuilder(command));
    }

    /// Runs a command to its end.
    public static Result run(List<String> command) {
        try (Child child = start(command)) {
            return child.finish();
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /// Waits for the next line of standard output.
    public String readLine() {
        try {
            Optional<String> line = unread.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            if (line == null || line.isEmpty()) {
                readers.getLast().join(1000);
                throw new AssertionError("no more output from " + this);
            }
            return line.get();
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while reading from " + this, e);
        }
    }

    /// Prints the standard output as it comes, until it ends.
    public void echo() {
        try {
            for (Optional<String> line = unread.take(); line.isPresent(); line = unread.take()) {
                System.out.println(line.get());
            }
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while reading from " + this, e);
        }
    }

    public void writeLine(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new UncheckedIOException("no longer listening: " + this, e);
        }
    }

    public void endInput() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /// Returns the standard error so far.
    public String errors() {
        return String.join("\n", errors);
    }

    /// Sends a signal, such as `STOP`.
    public void signal(String name) {
        run(List.of("sh", "-c", "kill -" + name + " " + pid())).successfully();
    }

    /// Waits for the process to end.
    public Result finish() {
        return finish(PATIENCE);
    }

    /// Waits for the process to end, for longer than usual.
    public Result finish(Duration patience) {
        try {
            if (!process.waitFor(patience)) {
                throw new AssertionError("still running: " + this);
            }
            for (Thread reader : readers) {
                reader.join(PATIENCE);
            }
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while waiting for " + this, e);
        }
        return new Result(process.exitValue(), String.join("\n", output), errors());
    }

    /// Sends SIGKILL and waits until the process is gone.
    public void kill() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    @Override
    public String toString() {
        List<String> brief =
                command.stream().filter(word -> word.length() < 200).toList();
        return brief + "\n" + String.join("\n", output) + "\n" + errors();
    }

    private static void drain(BufferedReader reader, Consumer<String> lines) {
        try (reader) {
            reader.lines().forEach(lines);
        } catch (IOException | UncheckedIOException e) {
            lines.accept("(" + e + ")");
        }
    }
}
