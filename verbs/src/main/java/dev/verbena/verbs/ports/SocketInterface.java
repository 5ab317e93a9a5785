package dev.verbena.verbs.ports;

import dev.verbena.verbs.Gid;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/// The network interface of a connection's TCP socket, as RDMA ports would know it.
///
/// @param gid the socket's address, which on RoCE is one of the port's GIDs
/// @param guid of the InfiniBand port that carries it as IP over InfiniBand, or 0
public record SocketInterface(Gid gid, long guid) {
    private static final int IPOIB_DIGITS = 40;

    /// Lists the host's interfaces, so keep the result.
    public static SocketInterface of(InetAddress socket) {
        return new SocketInterface(Gid.of(socket), guidOf(socket));
    }

    boolean isOn(PortAddress port) {
        return port.ethernet()
                ? port.gid().equals(gid)
                : guid != 0 && port.gid().low() == guid;
    }

    /// An IPoIB interface's hardware address ends with its port's GID.
    private static long guidOf(InetAddress socket) {
        try {
            NetworkInterface found = NetworkInterface.getByInetAddress(socket);
            String digits = found == null
                    ? ""
                    : Files.readString(Path.of("/sys/class/net", found.getName(), "address"))
                            .strip()
                            .replace(":", "");
            return digits.length() == IPOIB_DIGITS
                    ? HexFormat.fromHexDigitsToLong(digits.substring(IPOIB_DIGITS - 16))
                    : 0;
        } catch (IOException unknown) {
            return 0;
        }
    }
}
