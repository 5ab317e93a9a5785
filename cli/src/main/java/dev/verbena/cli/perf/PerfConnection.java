package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.TransportException;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Load;
import dev.verbena.cli.Op;
import dev.verbena.cli.Packet;
import dev.verbena.cli.TestMemory;
import dev.verbena.cli.serve.PerfService;
import dev.verbena.cuda.CudaDevice;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// One connection of `perf`: its conversation with the server, and the memory of the case that it is running.
final class PerfConnection implements EndpointHandler {
    private static final byte[] GO = new Packet(PerfService.GO).toBytes();

    final Endpoint endpoint;

    /// How many test messages have come since [#expectMessages].
    long received;

    private final PerfThread thread;
    private final HostPort server;
    private final @Nullable CudaDevice gpu;
    private final Queue<byte[]> replies = new ArrayDeque<>();
    private final Deque<Runnable> cleanUp = new ArrayDeque<>();
    private boolean firstRelease;
    private Case running = new Case(Op.SEND, 0, 0, false);
    private Route.@Nullable Kind route;
    private @Nullable Load load;

    /// Where echoes go, and what the server works on when the case goes both ways.
    private @Nullable TestMemory target;

    private boolean expectsMessages;

    PerfConnection(PerfThread thread, HostPort server, InetSocketAddress address, @Nullable CudaDevice gpu) {
        this.thread = thread;
        this.server = server;
        this.gpu = gpu;
        endpoint = thread.worker.connect(address, this);
    }

    void open() {
        firstRelease = !ask(Packet.opening(Packet.PERF_SERVICE)).hasMore();
        if (gpu != null) {
            requireNewServer("--memory gpu");
            ask(new Packet(PerfService.USE_GPU));
        }
    }

    /// Has the server put this host's next connection on the same thread.
    void announceAnother() {
        requireNewServer("--connections");
        ask(new Packet(PerfService.JOIN));
    }

    Load load() {
        return requireNonNull(load);
    }

    Route.@Nullable Kind route() {
        return route;
    }

    void prepare(Case next) {
        running = next;
        long seed = ThreadLocalRandom.current().nextLong();
        TestMemory memory = allocate();
        target = next.op() == Op.SEND || next.bidirectional() ? allocate() : null;
        if (next.op() == Op.SEND) {
            load = new Load(endpoint, next.op(), next.size(), memory, seed, null);
            return;
        }
        Packet share = new Packet(PerfService.SHARE).number(next.size()).number(Load.peerSeed(next.op(), seed));
        RemoteRegion remote = endpoint.remote(ask(share).bytes());
        cleanUp.push(remote::close);
        load = new Load(endpoint, next.op(), next.size(), memory, seed, remote);
        // Some transports lease a range at its first use, which is no operation's cost.
        thread.await(() -> load().start(1, 1) > 0);
        thread.await(load()::isIdle);
        route = gpu == null ? null : endpoint.route(memory.region(), remote).kind();
    }

    void beginLatency() {
        if (running.op() == Op.SEND) {
            ask(new Packet(PerfService.ECHO));
            expectMessages();
        }
    }

    void endLatency() {
        if (running.op() == Op.SEND) {
            thread.await(load()::isIdle);
            expectsMessages = false;
            verify(requireNonNull(target).checksum(running.size()) == load().checksum());
            var _ = endMessages(received);
        }
    }

    void beginBandwidth() {
        if (running.bidirectional()) {
            requireNewServer("--bidirectional");
            long seed = ThreadLocalRandom.current().nextLong();
            requireNonNull(target).fill(running.size(), Load.peerSeed(running.op(), seed));
            ask(new Packet(PerfService.BOTH_WAYS)
                    .text(running.op().name())
                    .number(running.size())
                    .number(running.depth())
                    .number(seed)
                    .bytes(
                            running.op() == Op.SEND
                                    ? new byte[0]
                                    : target.region().share(Access.READ_WRITE).key()));
        } else if (running.op() == Op.SEND) {
            ask(new Packet(PerfService.SINK));
        }
    }

    /// Starts the server's own operations, if the case has any.
    void go() {
        if (running.bidirectional()) {
            expectMessages();
            thread.await(() -> endpoint.send(GO));
        }
    }

    /// Waits until the server has had all that we started. Returns how many operations it made itself.
    long endBandwidth(long started) {
        if (!running.bidirectional() && running.op() != Op.SEND) {
            return 0;
        }
        Packet.Reader rest = endMessages(running.op() == Op.SEND ? started : 0);
        if (!running.bidirectional()) {
            return 0;
        }
        long theirs = rest.number();
        verify(running.op() != Op.SEND || theirs == received);
        verify(theirs == 0 || rest.number() == requireNonNull(target).checksum(running.size()));
        return theirs;
    }

    /// Checks the bytes of a case that has run, and frees its memory. After a failure the fabric frees it.
    void finish() {
        if (running.op() != Op.SEND) {
            verify(ask(new Packet(PerfService.CHECKSUM)).number() == load().checksum());
        }
        while (!cleanUp.isEmpty()) {
            cleanUp.pop().run();
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        int length = message.length();
        if (expectsMessages && length == 0) {
            expectsMessages = false;
        } else if (!expectsMessages || running.op() != Op.SEND || length != running.size()) {
            onReply(message.toByteArray());
        } else {
            if (length <= Load.LARGEST_COPIED) {
                message.copyTo(0, requireNonNull(target).region().segment(), 0, length);
            }
            received++;
        }
    }

    @Override
    public void onLargeMessage(Endpoint source, int length) {
        if (expectsMessages && length == running.size()) {
            source.receiveInto(requireNonNull(target).region(), 0);
        }
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        try {
            load().onCompletion(completion);
        } catch (Failure | TransportException e) {
            thread.fail(e);
        }
    }

    @Override
    public void onClosed(Endpoint source, @Nullable TransportException cause) {
        if (cause != null) {
            thread.fail(cause);
        } else {
            onReply(null);
        }
    }

    private TestMemory allocate() {
        TestMemory memory = TestMemory.allocate(thread.worker.fabric(), gpu, running.size());
        cleanUp.push(memory::close);
        return memory;
    }

    private void expectMessages() {
        received = 0;
        expectsMessages = true;
    }

    private Packet.Reader endMessages(long count) {
        Packet.Reader reply = exchange(new byte[0]);
        long had = reply.number();
        long checksum = reply.number();
        verify(had == count && (count == 0 || checksum == load().checksum()));
        return reply;
    }

    private Packet.Reader ask(Packet packet) {
        return exchange(packet.toBytes());
    }

    private Packet.Reader exchange(byte[] request) {
        thread.await(() -> endpoint.send(request));
        thread.await(() -> !replies.isEmpty());
        return Packet.okFrom(server, replies.remove());
    }

    /// A refusal must end a measurement at once, so it is looked for here.
    private void onReply(byte @Nullable [] reply) {
        try {
            var _ = Packet.okFrom(server, reply);
            replies.add(requireNonNull(reply));
        } catch (Failure refusal) {
            thread.fail(refusal);
        }
    }

    private void requireNewServer(String option) {
        if (firstRelease) {
            throw new Failure(server + " is too old for " + option + "; upgrade it");
        }
    }

    private void verify(boolean intact) {
        if (!intact) {
            throw load().damaged();
        }
    }
}
