package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Workload;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/// Every program that the suites compare, and how each is started.
public final class Programs {
    /// How many silent connections a crowded worker has.
    public static final int CROWD = 1000;

    /// How many virtual threads call over one connection.
    public static final int CALLERS = 10_000;

    /// Keeps libfabric on loopback and UCX on shared memory. Verbena turns `DYN_RBUF` off for itself, so C must
    /// too.
    private static final List<String> ENVIRONMENT = List.of(
            "env",
            "FI_TCP_IFACE=lo",
            "FI_OFI_RXM_ENABLE_DYN_RBUF=0",
            "UCX_TLS=sm,self",
            "UCX_ERROR_SIGNALS=",
            "UCX_WARN_UNUSED_ENV_VARS=n");

    private static final Map<String, String> COMPILED = new ConcurrentHashMap<>();

    private Programs() {}

    /// The transport API on one transport.
    public static Program verbena(String transport) {
        return ours(transport, "Verbena " + transport, "verbena:" + transport, Jvm::new);
    }

    /// The same, with [#CROWD] more connections between the two workers.
    public static Program crowded(String transport) {
        return new Program(
                transport + "-crowded",
                "Verbena " + transport + ", crowded",
                (workload, options) -> launchVerbena(transport, CROWD, workload, options));
    }

    /// Starts the transport API with some silent connections beside the measured one.
    public static ProcessPair launchVerbena(String transport, int idle, Workload workload, Options options) {
        return new ProcessPair(
                command(ourJvm(new Jvm().property("idle", idle), options)), "verbena:" + transport, workload, options);
    }

    /// The blocking API on one transport, with some silent connections beside the measured one.
    public static Program blocking(String transport, int idle) {
        return ours(
                transport,
                "Verbena " + transport + ", blocking",
                "blocking:" + transport,
                () -> new Jvm().property("idle", idle));
    }

    /// The `ofi` API for `tagged:PROVIDER`, or the transport API for `verbena:TRANSPORT`, on a chosen libfabric.
    public static Program onLibfabric(String name, String library, Supplier<String> libfabric) {
        return ours(name, name, library, () -> new Jvm().property("verbena.library.fabric", libfabric.get()));
    }

    /// `netty` or `grpc`, on a transport that [NettyTransport#named] knows.
    public static Program netty(String framework, String transport) {
        String library = framework + ":" + transport;
        return List.of("epoll", "nio").contains(transport)
                ? java(transport, library, library, Jvm::new)
                : ours(transport, library, library, Jvm::new);
    }

    /// Aeron IPC, through an API that [AeronPeer#open] knows.
    public static Program aeron(String api) {
        return java(
                api.equals("offer") ? "aeron" : "aeron-" + api,
                "Aeron IPC, " + api,
                "aeron:" + api,
                () -> new Jvm()
                        .option("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED")
                        .property("agrona.disable.bounds.checks", true));
    }

    public static Program jucx() {
        return new Program("jucx", "JUCX", (workload, options) -> {
            List<String> program = concat(
                    List.of("env", "LD_LIBRARY_PATH=" + Lab.ucx().resolve("lib")),
                    command(withFlags(new Jvm(), options.peerFlags())));
            return new ProcessPair(program, "jucx", workload, options);
        });
    }

    /// `nio`, `unix`, `socket` or `memcpy`, which need only the JDK.
    public static Program plain(String name, String title) {
        return java(name, title, name, Jvm::new);
    }

    /// UCX in C, with messages by `tag` or by `am`.
    public static Program ucx(String api) {
        return c(api.equals("tag") ? "ucx" : "ucx-" + api, "UCX, C, " + api, api, () -> {
            Path home = Lab.ucx();
            String libraries = home.resolve("lib").toString();
            return List.of(compile(
                    "ucx_peer",
                    "-isystem" + home.resolve("include"),
                    "-L" + libraries,
                    "-Wl,-rpath," + libraries,
                    "-lucp",
                    "-lucs"));
        });
    }

    /// libfabric in C, for `tagged:PROVIDER` or `msg:PROVIDER`.
    ///
    /// @param threaded whether it has a second thread that only sleeps
    public static Program libfabric(String name, String library, Supplier<String> libfabric, boolean threaded) {
        return c(
                name,
                "libfabric, C",
                library,
                () -> List.of(
                        "LD_PRELOAD=" + libfabric.get(),
                        "PEER_THREADED=" + (threaded ? 1 : 0),
                        compile("ofi_peer", "-lfabric")));
    }

    /// Returns the command for a JVM that runs Verbena.
    public static List<String> ourCommand(Options options, Class<?> main, Object... arguments) {
        return concat(ENVIRONMENT, ourJvm(new Jvm(), options).command(main, arguments));
    }

    /// The same, with an option that overrides the usual ones.
    public static List<String> ourCommand(Options options, String option, Class<?> main, Object... arguments) {
        return concat(ENVIRONMENT, ourJvm(new Jvm(), options).option(option).command(main, arguments));
    }

    private static Program ours(String name, String title, String library, Supplier<Jvm> jvm) {
        return new Program(
                name,
                title,
                (workload, options) ->
                        new ProcessPair(command(ourJvm(jvm.get(), options)), library, workload, options));
    }

    private static Program java(String name, String title, String library, Supplier<Jvm> jvm) {
        return new Program(
                name,
                title,
                (workload, options) -> new ProcessPair(
                        command(withFlags(jvm.get(), options.peerFlags())), library, workload, options));
    }

    private static Program c(String name, String title, String library, Supplier<List<String>> program) {
        return new Program(
                name,
                title,
                (workload, options) -> new ProcessPair(concat(ENVIRONMENT, program.get()), library, workload, options));
    }

    static Jvm ourJvm(Jvm jvm, Options options) {
        return withFlags(jvm.property(MixedTransports.PROPERTY, options.isMixed()), options.ourFlags());
    }

    private static Jvm withFlags(Jvm jvm, List<String> flags) {
        jvm.option("-Xmx256m");
        flags.forEach(jvm::option);
        return jvm;
    }

    /// Returns the command for one end of a pair in Java.
    public static List<String> command(Jvm jvm) {
        return concat(ENVIRONMENT, jvm.command(JavaPeer.class));
    }

    static String compile(String name, String... flags) {
        return COMPILED.computeIfAbsent(name, _ -> {
            String program = Lab.root().resolve("bench/target/" + name).toString();
            String source =
                    Lab.root().resolve("bench/src/main/c/" + name + ".c").toString();
            Gcc.run(concat(List.of("-O3", "-o", program, source), List.of(flags))
                            .toArray())
                    .successfully();
            return program;
        });
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
