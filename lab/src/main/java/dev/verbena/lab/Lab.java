package dev.verbena.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/// Where the lab's tools are. A missing tool fails the test that needs it.
public final class Lab {
    private Lab() {}

    /// Returns the root of the checkout.
    public static Path root() {
        String root = System.getProperty("verbena.lab.root");
        if (root == null) {
            throw new IllegalStateException("verbena.lab.root is not set; run the tests with ./run-tests");
        }
        return Path.of(root);
    }

    /// Returns whether this run has time for everything. See [Exhaustive].
    public static boolean isExhaustive() {
        return Boolean.getBoolean("verbena.lab.all");
    }

    /// Returns whether tests on libfabric 2.x should run. In CI they always should.
    public static boolean hasLibfabric2() {
        return System.getenv("VERBENA_LAB_LIBFABRIC2") != null || System.getenv("CI") != null;
    }

    /// Returns the path of libfabric 2.x, which `./run-tests` installs.
    public static String libfabric2() {
        String path = System.getenv("VERBENA_LAB_LIBFABRIC2");
        if (path == null || !Files.exists(Path.of(path))) {
            throw new IllegalStateException("VERBENA_LAB_LIBFABRIC2 names no file; run the tests with ./run-tests");
        }
        return path;
    }

    /// Returns whether tests against UCX should run. In CI they always should.
    public static boolean hasUcx() {
        return System.getenv("VERBENA_LAB_UCX") != null || System.getenv("CI") != null;
    }

    /// Returns the folder that UCX is installed in, which `./run-tests` sees to.
    public static Path ucx() {
        String path = System.getenv("VERBENA_LAB_UCX");
        if (path == null || !Files.exists(Path.of(path, "bin/ucx_perftest"))) {
            throw new IllegalStateException("VERBENA_LAB_UCX names no installation; run the tests with ./run-tests");
        }
        return Path.of(path);
    }

    /// Builds the libfabric that has hardware providers' rules, over Debian's, and returns its path.
    public static String strictLibfabric(Path folder) {
        return Gcc.standIn("strict_fabric", folder.resolve("libstrictfabric.so"), "-ldl")
                .toString();
    }

    /// Returns a port that was free on loopback a moment ago.
    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
