package dev.verbena.bench.peers;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Claim;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.bench.harness.Mode;
import dev.verbena.cuda.Cuda;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/// A ping-pong, or a stream of messages, reads or writes, through the transport API.
final class VerbenaPeer extends JavaPeer implements EndpointHandler {
    private static final int WINDOW = 8;

    /// How many more connections the two workers have, on which nothing is sent.
    private static final int IDLE = Integer.getInteger("idle", 0);

    private final boolean client;
    private final Mode mode;
    private final boolean echoing;
    private final Worker worker;
    private final Region memory;
    private final MemorySegment payload;
    private @Nullable Endpoint endpoint;
    private @Nullable RemoteRegion remote;
    private int connections;
    private long received;
    private long pending;

    VerbenaPeer(boolean client, String transport, Mode mode, int size, boolean onGpu) throws IOException {
        this.client = client;
        this.mode = mode;
        echoing = !client && mode == Mode.PINGPONG;
        Fabric fabric = Fabric.builder().transports(transport).open();
        worker = fabric.newWorker();
        memory = onGpu ? Cuda.open(0).allocate(size).register(fabric) : fabric.allocate(size);
        payload = (onGpu ? fabric.allocate(1) : memory).segment().fill((byte) 1);
        String key = "";
        InetSocketAddress address = null;
        if (client) {
            String[] server = IN.readLine().split(" ", -1);
            key = server[1];
            address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(server[0]));
            tell("");
        } else {
            Listener listener = worker.listen(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                    request -> worker.accept(request, this));
            tell(listener.address().getPort() + " "
                    + HexFormat.of().formatHex(memory.share(Access.READ_WRITE).key()));
            IN.readLine();
        }
        for (int started = 0; connections <= IDLE; worker.await(Duration.ofSeconds(1))) {
            if (address != null && started == connections) {
                worker.connect(address, this);
                started++;
            }
        }
        remote = client ? requireNonNull(endpoint).remote(HexFormat.of().parseHex(key)) : null;
    }

    @Override
    void run(long operations) {
        if (mode == Mode.SLEEP) {
            sleep(operations);
        } else if (client) {
            drive(operations);
        } else {
            serve(operations);
        }
    }

    @Override
    public void onConnected(Endpoint connected) {
        endpoint = connections++ == 0 ? connected : endpoint;
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        received++;
        for (int at = 0; at <= message.length() - Long.BYTES; at += CACHE_LINE) {
            sink += message.getLong(at);
        }
        if (echoing && !source.send(payload)) {
            throw new IllegalStateException("a ping-pong ran out of credit");
        }
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        TransportException failure = completion.failure();
        if (failure != null) {
            throw failure;
        }
        pending--;
    }

    private void sleep(long nanos) {
        for (long end = System.nanoTime() + nanos; end - System.nanoTime() > 0; ) {
            worker.await(Duration.ofNanos(Math.max(0, end - System.nanoTime())));
        }
    }

    private void drive(long operations) {
        switch (mode) {
            case PINGPONG -> pingPong(operations);
            case STREAM -> stream(operations);
            case BATCH -> streamInBatches(operations);
            default -> transfer(operations, mode == Mode.WRITE);
        }
    }

    private void serve(long operations) {
        boolean transfers = mode == Mode.READ || mode == Mode.WRITE;
        awaitMessages(transfers ? 1 : operations);
        if (!transfers && !echoing) {
            send();
        }
        // This end will not poll again before the next round.
        requireNonNull(endpoint).push();
    }

    private void pingPong(long roundTrips) {
        for (long i = 0; i < roundTrips; i++) {
            send();
            awaitMessages(1);
        }
    }

    private void stream(long messages) {
        for (long i = 0; i < messages; i++) {
            send();
        }
        awaitMessages(1);
    }

    private void streamInBatches(long messages) {
        for (long left = messages; left > 0; ) {
            int sent = sendBatch((int) Math.min(left, BATCH));
            if (sent == 0) {
                worker.poll();
            }
            left -= sent;
        }
        awaitMessages(1);
    }

    /// Writes messages of one word in place, and returns how many there was room for.
    private int sendBatch(int most) {
        try (Claim claim = requireNonNull(endpoint).claim(Long.BYTES)) {
            if (claim == null) {
                return 0;
            }
            int count = 0;
            do {
                claim.putLong(count++);
            } while (count < most && claim.next(Long.BYTES));
            claim.commit();
            return count;
        }
    }

    private void transfer(long operations, boolean writing) {
        Endpoint peer = requireNonNull(endpoint);
        RemoteRegion target = requireNonNull(remote);
        for (long started = 0; started < operations || pending > 0; ) {
            if (started < operations
                    && pending < WINDOW
                    && (writing
                            ? peer.write(memory, 0, target, 0, memory.size(), 0)
                            : peer.read(memory, 0, target, 0, memory.size(), 0))) {
                started++;
                pending++;
            } else {
                worker.poll();
            }
        }
        while (!peer.send(payload, 0, 1)) {
            worker.poll();
        }
        peer.push();
    }

    private void send() {
        while (!requireNonNull(endpoint).send(payload)) {
            worker.poll();
        }
    }

    private void awaitMessages(long count) {
        while (received < count) {
            worker.poll();
        }
        received -= count;
    }
}
