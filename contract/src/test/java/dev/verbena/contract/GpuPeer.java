package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.lab.Gpus;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntToLongFunction;

/// Another JVM, whose regions can be on a GPU. It takes [PeerMain]'s `listen`, and some of [Peer]'s commands.
final class GpuPeer implements EndpointHandler {
    /// `place`: has later regions be on that GPU, or on the host for [#HOST], and answers.
    static final int PLACE = 100;

    /// `ruined`: has the stand-in fail all work, or work again, and answers.
    static final int RUIN = 101;

    /// Answers with the bytes that the fabric has allocated.
    static final int ALLOCATED = 102;

    static final int HOST = -1;

    private static final Map<Integer, CudaDevice> GPUS = new ConcurrentHashMap<>();

    private final Fabric fabric;
    private int place;
    private Buffer buffer;
    private Share share;
    private RemoteRegion remote;
    private long writesLeft;

    private GpuPeer(Fabric fabric) {
        this.fabric = fabric;
    }

    public static void main(String[] arguments) {
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String transport = line.split(" ", -1)[1];
            Thread.ofPlatform().daemon().start(() -> listen(transport));
        }
    }

    /// Allocates zeroed memory. The GPU stays open.
    static Buffer allocate(Fabric fabric, int place, long size) {
        return place == HOST
                ? new Buffer(fabric.allocate(size), null)
                : Buffer.of(fabric, GPUS.computeIfAbsent(place, Cuda::open).allocate(size));
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        IntToLongFunction argument = index -> message.getLong(1 + 8 * index);
        long answer = 0;
        switch (message.getByte(0)) {
            case PLACE -> place = (int) argument.applyAsLong(0);
            case RUIN -> Gpus.setRuined(argument.applyAsLong(0) != 0);
            case ALLOCATED -> answer = fabric.memory().allocated();
            case Peer.CHECKSUM -> answer = buffer.checksum(argument.applyAsLong(0), (int) argument.applyAsLong(1));
            case Peer.REVOKE -> share.close();
            case Peer.SHARE -> {
                replaceBuffer(argument.applyAsLong(0), 1);
                Access access = argument.applyAsLong(3) != 0 ? Access.READ_WRITE : Access.READ;
                share = buffer.region().share(argument.applyAsLong(1), argument.applyAsLong(2), access);
                assertThat(endpoint.send(share.key())).isTrue();
                return;
            }
            case Peer.WRITE -> {
                replaceBuffer(argument.applyAsLong(0), 2);
                writesLeft = argument.applyAsLong(1);
                remote = endpoint.remote(Arrays.copyOfRange(message.toByteArray(), 17, message.length()));
                write(endpoint);
                return;
            }
            default -> throw new AssertionError("unknown command");
        }
        assertThat(endpoint.send(Peer.command(Peer.ECHO, answer))).isTrue();
    }

    @Override
    public void onCompletion(Endpoint endpoint, Completion completion) {
        if (endpoint.isConnected() && --writesLeft > 0 && completion.failure() == null) {
            write(endpoint);
        } else if (endpoint.isConnected()) {
            var _ = endpoint.send(Peer.command(Peer.ECHO, completion.failure() == null ? 0 : 1));
        }
    }

    @Override
    public void onClosed(Endpoint endpoint, TransportException cause) {
        if (buffer != null) {
            buffer.close();
        }
    }

    private static void listen(String transport) {
        Fabric.Builder options = Contract.patient().transports(transport);
        String device = System.getProperty("verbena.lab.contract.peerDevice");
        try (Fabric fabric = (device == null ? options : options.device(device)).open();
                Worker worker = fabric.newWorker()) {
            InetSocketAddress any = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
            Listener listener = worker.listen(any, request -> worker.accept(request, new GpuPeer(fabric)));
            System.out.println("listening " + listener.address().getPort());
            while (worker.isOpen()) {
                worker.await(Duration.ofSeconds(1));
            }
        }
    }

    private void write(Endpoint endpoint) {
        var _ = endpoint.write(buffer.region(), 0, remote, 0, buffer.region().size(), 0);
    }

    private void replaceBuffer(long size, long seed) {
        if (buffer != null) {
            buffer.close();
        }
        buffer = allocate(fabric, place, size);
        buffer.set(0, Pattern.of(seed, (int) size));
    }
}
