package dev.verbena.contract;

import dev.verbena.Endpoint;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/// A fabric that serves [Peer]s in another JVM.
///
/// @param ownsJvm whether closing kills the JVM, or closes only this fabric
record PeerProcess(Child child, InetSocketAddress address, boolean ownsJvm) implements AutoCloseable {
    /// Starts a JVM that has no fabric yet, and does not wait for it.
    static Child newJvm() {
        return new Jvm().start(PeerMain.class);
    }

    /// Starts a peer in a JVM of its own.
    static PeerProcess start(String transports) {
        return owning(newJvm(), transports);
    }

    static PeerProcess owning(Child jvm, String transports) {
        return new PeerProcess(jvm, listen(jvm, "listen", transports, "127.0.0.1"), true);
    }

    /// Starts a peer in a JVM that outlives it.
    static PeerProcess inside(Child jvm, String transports, String host) {
        return new PeerProcess(jvm, listen(jvm, "listen", transports, host), false);
    }

    static PeerProcess takingLargeMessages(Child jvm, String transports) {
        return new PeerProcess(jvm, listen(jvm, "large", transports, "127.0.0.1"), false);
    }

    private static InetSocketAddress listen(Child jvm, String command, String transports, String host) {
        jvm.writeLine(command + " " + transports + " " + host);
        return new InetSocketAddress(InetAddress.ofLiteral(host), Integer.parseInt(next(jvm, "listening ")));
    }

    /// Skips to the next line with a prefix, and returns the rest of it.
    static String next(Child jvm, String prefix) {
        return Stream.generate(jvm::readLine)
                .filter(line -> line.startsWith(prefix))
                .findFirst()
                .orElseThrow()
                .substring(prefix.length());
    }

    /// Returns how the peer saw a connection end, such as `got 3, closed`.
    String endOf(Endpoint endpoint) {
        return next(child, endpoint.localAddress().getPort() + " ");
    }

    @Override
    public void close() {
        if (ownsJvm) {
            child.close();
        } else {
            child.writeLine("close " + address.getAddress().getHostAddress() + " " + address.getPort());
        }
    }
}
