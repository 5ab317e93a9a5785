package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Fcntl.O_PATH;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.Pattern;

/// The folder in which containers with different networks find each other's sockets.
///
/// It is reached through its descriptor, because a socket's path may have only 107 bytes.
final class SocketFolder implements AutoCloseable {
    static final String VARIABLE = "VERBENA_SHM_DIR";
    private static final String PROPERTY = "verbena.shm.dir";
    private static final Pattern SOCKET = Pattern.compile("verbena-[0-9a-f]{16}");
    private static final int LONGEST_SHOWN = 200;

    /// The setting and its value, for messages.
    final String shown;

    private final long descriptor;
    private final Path path;

    /// @throws IOException with the cause and the remedy, if no folder is named or it cannot be opened
    SocketFolder() throws IOException {
        String property = System.getProperty(PROPERTY, "");
        String name = property.isBlank() ? variable() : property;
        if (name.isBlank()) {
            throw new IOException(VARIABLE + " is not set");
        }
        shown = (property.isBlank() ? VARIABLE : PROPERTY) + " \""
                + (name.length() > LONGEST_SHOWN ? name.substring(0, LONGEST_SHOWN) + "..." : name) + "\"";
        long result = open(name);
        descriptor = result == -Errno.ENOENT ? open(name.strip()) : result;
        if (descriptor < 0) {
            throw new IOException(shown + " cannot be opened (" + Errno.describe((int) -descriptor)
                    + "), so name a folder that exists");
        }
        path = Path.of("/proc/self/fd/" + descriptor);
    }

    String pathOf(String name) {
        return path.resolve(name).toString();
    }

    boolean has(String name) {
        return Files.exists(path.resolve(name));
    }

    /// Makes a socket, and removes those that dead processes left.
    UnixSocket listen(String name) throws IOException {
        sweep();
        // Until it is bound, a socket's file looks abandoned to another process's sweep.
        String unfinished = name + ".new";
        UnixSocket socket = null;
        try {
            socket = UnixSocket.listen(pathOf(unfinished));
            Files.move(path.resolve(unfinished), path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
            return socket;
        } catch (IOException e) {
            if (socket != null) {
                socket.close();
                remove(unfinished);
            }
            throw new IOException(
                    shown + " takes no socket (" + e.getMessage()
                            + "), so name a local folder that this user can write",
                    e);
        }
    }

    void remove(String name) {
        // A file that stays does no harm, since no name is used twice.
        var _ = path.resolve(name).toFile().delete();
    }

    @Override
    public void close() {
        Libc.close.call(descriptor);
    }

    private void sweep() {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(path)) {
            for (Path file : files) {
                String name = file.getFileName().toString();
                if (SOCKET.matcher(name).matches()
                        && !Files.isRegularFile(file)
                        && !Files.isDirectory(file)
                        && UnixSocket.isAbandoned(pathOf(name))) {
                    remove(name);
                }
            }
        } catch (IOException | DirectoryIteratorException ignored) {
            // A folder that cannot be listed may still take a socket.
        }
    }

    /// The JDK would garble a name that is not ASCII in a container with no locale.
    private static String variable() {
        try (Scratch scratch = new Scratch()) {
            long value = Libc.getenv.call(scratch.string(VARIABLE));
            return value == 0 ? "" : RawMemory.getString(value);
        }
    }

    /// The slash makes the kernel refuse what is not a folder.
    private static long open(String name) {
        try (Scratch scratch = new Scratch()) {
            return Fcntl.open.callForErrno(scratch.string(name + "/"), O_PATH | O_CLOEXEC, 0);
        }
    }
}
