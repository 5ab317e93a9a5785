package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;

/// Linux's socket functions, under their C names.
public final class Sockets {
    public static final int AF_UNIX = 1;
    public static final int AF_INET = 2;
    public static final int AF_INET6 = 10;
    public static final int SOCK_STREAM = 1;
    public static final int SOCK_DGRAM = 2;
    public static final int SOCK_SEQPACKET = 5;
    public static final int SOL_SOCKET = 1;
    public static final int SO_REUSEADDR = 2;
    public static final int SO_ERROR = 4;
    public static final int SO_SNDBUF = 7;
    public static final int SO_RCVBUF = 8;
    public static final int SO_KEEPALIVE = 9;
    public static final int SO_LINGER = 13;
    public static final int SO_REUSEPORT = 15;
    public static final int SO_PEERCRED = 17;
    public static final int SCM_RIGHTS = 1;
    public static final int SHUT_RD = 0;
    public static final int SHUT_WR = 1;
    public static final int IPPROTO_IP = 0;
    public static final int IPPROTO_TCP = 6;
    public static final int IPPROTO_IPV6 = 41;
    public static final int IPV6_V6ONLY = 26;
    public static final int IPV6_TCLASS = 67;
    public static final int IP_TOS = 1;
    public static final int TCP_NODELAY = 1;
    public static final int TCP_KEEPIDLE = 4;
    public static final int TCP_KEEPINTVL = 5;
    public static final int TCP_KEEPCNT = 6;
    public static final int TCP_INFO = 11;
    public static final int MSG_PEEK = 2;
    public static final int MSG_CTRUNC = 8;
    public static final int MSG_NOSIGNAL = 0x4000;
    public static final int MSG_MORE = 0x8000;
    public static final int MSG_CMSG_CLOEXEC = 0x4000_0000;

    public static final CFunction socket = LIBC.function("int socket(int, int, int)");
    public static final CFunction bind = LIBC.function("int bind(int, const struct sockaddr *, socklen_t)");
    public static final CFunction listen = LIBC.function("int listen(int, int)");
    public static final CFunction accept4 = LIBC.function("int accept4(int, struct sockaddr *, socklen_t *, int)");
    public static final CFunction connect = LIBC.function("int connect(int, const struct sockaddr *, socklen_t)");
    public static final CFunction shutdown = LIBC.function("int shutdown(int, int)");
    public static final CFunction getsockname = LIBC.function("int getsockname(int, struct sockaddr *, socklen_t *)");
    public static final CFunction getsockopt = LIBC.function("int getsockopt(int, int, int, void *, socklen_t *)");
    public static final CFunction setsockopt = LIBC.function("int setsockopt(int, int, int, const void *, socklen_t)");
    public static final CFunction send = LIBC.function("ssize_t send(int, const void *, size_t, int)");
    public static final CFunction recv = LIBC.function("ssize_t recv(int, void *, size_t, int)");
    public static final CFunction sendto =
            LIBC.function("ssize_t sendto(int, const void *, size_t, int, const struct sockaddr *, socklen_t)");
    public static final CFunction recvfrom =
            LIBC.function("ssize_t recvfrom(int, void *, size_t, int, struct sockaddr *, socklen_t *)");
    public static final CFunction sendmsg = LIBC.function("ssize_t sendmsg(int, const struct msghdr *, int)");
    public static final CFunction recvmsg = LIBC.function("ssize_t recvmsg(int, struct msghdr *, int)");

    public static final class sockaddr_in {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField sin_family = LAYOUT.int16();
        public static final CField sin_port = LAYOUT.int16();
        public static final CBytes sin_addr = LAYOUT.bytes(4, 4);
        public static final int SIZE = LAYOUT.skip(8, 1).size();
    }

    public static final class sockaddr_in6 {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField sin6_family = LAYOUT.int16();
        public static final CField sin6_port = LAYOUT.int16();
        public static final CBytes sin6_addr = LAYOUT.skip(1, 4).bytes(16, 4);
        public static final CField sin6_scope_id = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class sockaddr_un {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField sun_family = LAYOUT.int16();
        public static final CBytes sun_path = LAYOUT.bytes(108, 1);
        public static final int SIZE = LAYOUT.size();
    }

    public static final class msghdr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField msg_iov = LAYOUT.skip(2, 8).pointer();
        public static final CField msg_iovlen = LAYOUT.int64();
        public static final CField msg_control = LAYOUT.pointer();
        public static final CField msg_controllen = LAYOUT.int64();
        public static final CField msg_flags = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class cmsghdr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField cmsg_len = LAYOUT.int64();
        public static final CField cmsg_level = LAYOUT.int32();
        public static final CField cmsg_type = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ucred {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField uid = LAYOUT.skip(1, 4).int32();
        public static final int SIZE = LAYOUT.skip(1, 4).size();
    }

    public static final class tcp_info {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField tcpi_retransmits = LAYOUT.skip(2, 1).int8();
        public static final CField tcpi_probes = LAYOUT.int8();
        public static final CField tcpi_unacked = LAYOUT.skip(5, 4).int32();
        public static final CField tcpi_last_ack_recv = LAYOUT.skip(7, 4).int32();
        public static final CField tcpi_notsent_bytes = LAYOUT.skip(21, 4).int32();
        public static final int ROOM = 512;
    }

    private Sockets() {}
}
