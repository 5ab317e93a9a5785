package dev.verbena.cli.stat;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.cli.Failure;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Another JVM, whose totals are read through the files that docs/wire-format.md describes.
record WatchedJvm(long pid) {
    private static final Pattern STAT_FILE = Pattern.compile(".*/verbena-stat-[0-9a-f]+ \\(deleted\\)");
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    boolean isAlive() {
        return Files.exists(Path.of("/proc/" + pid + "/exe"));
    }

    /// Returns the sums over all its fabrics. Each copy of Verbena in it, such as the agent's, has a file of its own.
    SortedMap<String, Long> read() throws InterruptedException {
        SortedMap<String, Long> sums = new TreeMap<>();
        try {
            for (Path file : files()) {
                Properties answer = ask(file);
                if (!"1".equals(answer.remove("version"))) {
                    throw new Failure("process " + pid + " has a newer Verbena; use that release's command");
                }
                answer.stringPropertyNames()
                        .forEach(name -> sums.merge(name, Long.parseLong(answer.getProperty(name)), Long::sum));
            }
        } catch (NoSuchFileException e) {
            throw new Failure("there is no process " + pid + "; jps lists the JVMs of this host or container");
        } catch (IOException e) {
            throw new Failure("cannot watch process " + pid, e);
        }
        return sums;
    }

    private List<Path> files() throws IOException {
        Path folder = Path.of("/proc/" + pid + "/fd");
        // The kernel would let root in, but root should not write to a file of another user's choosing.
        UserPrincipal owner = Files.getOwner(folder);
        if (!owner.equals(Files.getOwner(Path.of("/proc/self/fd")))) {
            throw new Failure("process " + pid + " belongs to " + owner.getName() + "; run this command as that user");
        }
        try (Stream<Path> descriptors = Files.list(folder)) {
            List<Path> files = descriptors.filter(WatchedJvm::isStatFile).toList();
            if (files.isEmpty()) {
                throw new Failure(
                        "process " + pid + " has no open fabric, or cannot write to its java.io.tmpdir, or has"
                                + " a Verbena from before this command; check the id, or try again once it has a connection");
            }
            return files;
        }
    }

    private static boolean isStatFile(Path descriptor) {
        try {
            return STAT_FILE
                    .matcher(Files.readSymbolicLink(descriptor).toString())
                    .matches();
        } catch (IOException closed) {
            return false;
        }
    }

    private Properties ask(Path descriptor) throws IOException, InterruptedException {
        try (FileChannel file = FileChannel.open(descriptor, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            // The descriptor may have been closed and reused since it was listed.
            if (!isStatFile(descriptor)) {
                throw new Failure("process " + pid + " has just closed its last fabric");
            }
            file.truncate(1).write(ByteBuffer.wrap(new byte[] {'#'}), 0);
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (System.nanoTime() - deadline < 0 && isStatFile(descriptor)) {
                Thread.sleep(20);
                String text =
                        new String(Channels.newInputStream(file.position(0)).readAllBytes(), US_ASCII);
                if (text.endsWith("#end\n")) {
                    Properties answer = new Properties();
                    answer.load(new StringReader(text));
                    return answer;
                }
            }
        }
        throw new Failure("process " + pid + " does not answer; check that it is running, and that its java.io.tmpdir"
                + " is not full");
    }
}
