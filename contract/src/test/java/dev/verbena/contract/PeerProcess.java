package dev.verbena.contract;

import dev.verbena.Endpoint;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/// A running [Peer].
record PeerProcess(Child child, InetSocketAddress address) implements AutoCloseable {
    static PeerProcess start(String transports) {
        return start(transports, "127.0.0.1");
    }

    static PeerProcess start(String transports, String host) {
        Child child = new Jvm().start(Peer.class, transports, host);
        return new PeerProcess(
                child, new InetSocketAddress(InetAddress.ofLiteral(host), Integer.parseInt(child.readLine())));
    }

    /// Returns how the peer saw a connection end, such as `got 3, closed`.
    String endOf(Endpoint endpoint) {
        String prefix = endpoint.localAddress().getPort() + " ";
        return Stream.generate(child::readLine)
                .filter(line -> line.startsWith(prefix))
                .findFirst()
                .orElseThrow()
                .substring(prefix.length());
    }

    @Override
    public void close() {
        child.close();
    }
}
