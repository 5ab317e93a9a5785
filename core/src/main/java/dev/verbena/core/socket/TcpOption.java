package dev.verbena.core.socket;

import dev.verbena.ffi.libc.Sockets;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import jdk.net.ExtendedSocketOptions;

/// A socket's options, under the JDK's names. A flag's value is 0 or 1.
@SuppressWarnings("ImmutableEnumChecker") // The JDK's options are constants.
public enum TcpOption {
    SO_SNDBUF(StandardSocketOptions.SO_SNDBUF, Sockets.SOL_SOCKET, Sockets.SO_SNDBUF),
    SO_RCVBUF(StandardSocketOptions.SO_RCVBUF, Sockets.SOL_SOCKET, Sockets.SO_RCVBUF),
    SO_REUSEADDR(StandardSocketOptions.SO_REUSEADDR, Sockets.SOL_SOCKET, Sockets.SO_REUSEADDR),
    SO_REUSEPORT(StandardSocketOptions.SO_REUSEPORT, Sockets.SOL_SOCKET, Sockets.SO_REUSEPORT),
    SO_KEEPALIVE(StandardSocketOptions.SO_KEEPALIVE, Sockets.SOL_SOCKET, Sockets.SO_KEEPALIVE),
    IP_TOS(StandardSocketOptions.IP_TOS, Sockets.IPPROTO_IP, Sockets.IP_TOS),
    TCP_NODELAY(StandardSocketOptions.TCP_NODELAY, Sockets.IPPROTO_TCP, Sockets.TCP_NODELAY),
    TCP_KEEPIDLE(ExtendedSocketOptions.TCP_KEEPIDLE, Sockets.IPPROTO_TCP, Sockets.TCP_KEEPIDLE),
    TCP_KEEPINTERVAL(ExtendedSocketOptions.TCP_KEEPINTERVAL, Sockets.IPPROTO_TCP, Sockets.TCP_KEEPINTVL),
    TCP_KEEPCOUNT(ExtendedSocketOptions.TCP_KEEPCOUNT, Sockets.IPPROTO_TCP, Sockets.TCP_KEEPCNT);

    final SocketOption<?> inJdk;
    final int level;
    final int number;

    TcpOption(SocketOption<?> inJdk, int level, int number) {
        this.inJdk = inJdk;
        this.level = level;
        this.number = number;
    }

    public boolean isFlag() {
        return inJdk.type() == Boolean.class;
    }
}
