package dev.verbena.bench.peers;

import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.RunningProgram;
import dev.verbena.bench.suites.OfiSuite;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/// A way to move bytes between two processes.
public enum Programs {
    SHM("Verbena `shm`"),
    SHM_CROWDED("Verbena `shm`, 1,000 idle endpoints"),
    UCX("UCX, C"),
    JUCX("JUCX"),
    AERON("Aeron IPC"),
    LIBFABRIC("libfabric `shm`, C"),
    MEMCPY("`memcpy`"),
    TCP("Verbena `tcp`"),
    TCP_CROWDED("Verbena `tcp`, 1,000 idle endpoints"),
    NIO("NIO on loopback"),
    UNIX("Unix domain socket"),
    NETTY_SPINNING("Netty on `shm`, spinning"),
    NETTY_SHM("Netty on `shm`"),
    NETTY_TCP("Netty on `tcp`"),
    NETTY_EPOLL("Netty on epoll"),
    NETTY_NIO("Netty on NIO"),
    GRPC_SPINNING("gRPC on `shm`, spinning"),
    GRPC_SHM("gRPC on `shm`"),
    GRPC_EPOLL("gRPC on epoll");

    public final String title;

    Programs(String title) {
        this.title = title;
    }

    public boolean isJava() {
        return this != UCX && this != LIBFABRIC;
    }

    public RunningProgram launch(String mode, int size) {
        String bytes = String.valueOf(size);
        Jvm jvm = new Jvm();
        return switch (this) {
            case SHM, SHM_CROWDED ->
                new ProcessPair(java(jvm.property("idle", this == SHM ? 0 : 1000)), "shm", mode, bytes);
            case TCP, TCP_CROWDED ->
                new ProcessPair(java(jvm.property("idle", this == TCP ? 0 : 1000)), "tcp", mode, bytes);
            case UCX -> new UcxPerftest(mode, size);
            case JUCX ->
                new ProcessPair(
                        Stream.of(
                                        UcxPerftest.ENVIRONMENT,
                                        List.of("LD_LIBRARY_PATH=" + Lab.ucx().resolve("lib")),
                                        java(jvm))
                                .flatMap(List::stream)
                                .toList(),
                        "jucx",
                        mode,
                        bytes);
            case AERON ->
                new ProcessPair(
                        java(jvm.option("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED")
                                .property("agrona.disable.bounds.checks", true)),
                        "aeron",
                        mode,
                        bytes);
            case LIBFABRIC ->
                new ProcessPair(
                        List.of(
                                "env",
                                "LD_PRELOAD=" + Lab.libfabric2(),
                                OfiSuite.compile(Lab.root().resolve("bench/target"))
                                        .toString()),
                        "shm",
                        "tagged",
                        bytes);
            case MEMCPY -> new ProcessPair(java(jvm), "memcpy", mode, bytes);
            case NIO -> new ProcessPair(java(jvm), "nio", mode, bytes);
            case NETTY_SPINNING, NETTY_SHM, NETTY_TCP, NETTY_EPOLL, NETTY_NIO, GRPC_SPINNING, GRPC_SHM, GRPC_EPOLL ->
                new ProcessPair(java(jvm), name().toLowerCase(Locale.ROOT).replace('_', '-'), mode, bytes);
            case UNIX -> new ProcessPair(java(jvm), "unix", mode, bytes);
        };
    }

    private static List<String> java(Jvm jvm) {
        return jvm.option("-Xmx256m").command(JavaPeer.class);
    }
}
