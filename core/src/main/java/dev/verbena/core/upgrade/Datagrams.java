package dev.verbena.core.upgrade;

import dev.verbena.core.socket.UdpSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/// A UDP socket that hears only the subnets that the operator named.
final class Datagrams {
    /// A flood must not keep the doorkeeper from its other work.
    private static final int MOST_AT_ONCE = 64;

    final UdpSocket socket;

    Datagrams(InetSocketAddress address) throws IOException {
        socket = new UdpSocket(address);
    }

    void receive(Consumer<UdpSocket.Datagram> receiver) throws IOException {
        for (int i = 0; i < MOST_AT_ONCE; i++) {
            UdpSocket.Datagram next = socket.receive(DoorFormat.SIZE);
            if (next == null) {
                return;
            }
            if (UpgradeSettings.current().reaches(next.from().getAddress())) {
                receiver.accept(next);
            }
        }
    }
}
