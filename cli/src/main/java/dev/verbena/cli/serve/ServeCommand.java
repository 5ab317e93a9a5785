package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.receive.Destination;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Answers check and perf, and copy if given a folder, until it is stopped.")
public final class ServeCommand implements Runnable {
    public static final String READY = "listening on ";

    private static final int MOST_CLIENTS = 64;

    @Option(
            names = "--bind",
            paramLabel = "HOST",
            description = "The address to listen on (default: ${DEFAULT-VALUE}).")
    private String host = "127.0.0.1";

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The port; 0 takes a free one (default: ${DEFAULT-VALUE}).")
    private int port = 7471;

    @Option(names = "--dir", paramLabel = "DIR", description = "The folder that copies go into.")
    private @Nullable Path folder;

    @Option(names = "--allow-anyone", description = "Serve an address other than loopback without a secret.")
    private boolean allowAnyone;

    @Option(names = "--quiet", description = "Log only failures, and not each client.")
    private boolean quiet;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Spec
    private @Nullable CommandSpec command;

    private final AtomicInteger clients = new AtomicInteger();
    private final Map<InetAddress, ClientThread> expected = new ConcurrentHashMap<>();

    @Override
    public void run() {
        if (port < 0 || port > 0xFFFF) {
            throw new ParameterException(requireNonNull(command).commandLine(), "the port must be from 0 to 65535");
        }
        InetSocketAddress address = new HostPort(host, port).resolve();
        if (!address.isUnresolved()
                && !address.getAddress().isLoopbackAddress()
                && !options.hasSecret()
                && !allowAnyone) {
            throw new ParameterException(
                    requireNonNull(command).commandLine(),
                    "anyone who reaches " + host + " could use this server; set VERBENA_SECRET or --secret-file at"
                            + " both ends, or pass --allow-anyone");
        }
        Destination destination = folder == null ? null : new Destination(folder);
        try (Fabric fabric = options.open(PerfService.builder(), FabricOptions::everyUsable)) {
            Worker worker = fabric.newWorker();
            Listener listener = worker.listen(address, new ListenerHandler() {
                @Override
                public void onRequest(ConnectionRequest request) {
                    admit(fabric, request, destination);
                }

                @Override
                public void onTurnedAway(TransportException cause) {
                    Main.say(requireNonNull(cause.getMessage()));
                }
            });
            // Closing tells the clients, and removes the files that were half received.
            Runtime.getRuntime().addShutdownHook(new Thread(fabric::close));
            System.out.println(READY + HostPort.of(listener.address()));
            while (worker.isOpen()) {
                worker.await(Duration.ofHours(1));
            }
        }
    }

    private void admit(Fabric fabric, ConnectionRequest request, @Nullable Destination destination) {
        ClientThread joined = expected.remove(request.remoteAddress().getAddress());
        if (joined != null && joined.adopt(request)) {
            return;
        }
        Consumer<String> log = quiet ? _ -> {} : Main::say;
        if (clients.get() >= MOST_CLIENTS) {
            request.reject("it already has " + MOST_CLIENTS + " clients; try again later");
            return;
        }
        clients.incrementAndGet();
        Thread.ofPlatform().daemon().name("client " + request.remoteAddress()).start(() -> {
            try (Worker worker = fabric.newWorker()) {
                new ClientThread(worker, thread -> new ServedClient(thread, destination, log), expected).serve(request);
            } catch (TransportException | IllegalStateException e) {
                request.reject(String.valueOf(e.getMessage()));
            } finally {
                clients.decrementAndGet();
            }
        });
    }
}
