package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.Packet;
import dev.verbena.cli.receive.Destination;
import dev.verbena.cuda.CudaException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// One client of `verbena serve`, from its first message to its end.
final class ServedClient implements EndpointHandler {
    private static final int MOST_QUEUED_REPLIES = 1024;

    final ClientThread thread;
    private final @Nullable Destination destination;
    private final Queue<byte[]> replies = new ArrayDeque<>();
    private @Nullable Endpoint endpoint;
    private @Nullable Service service;
    private final Consumer<String> log;
    private String summary = "asked for nothing";
    private boolean refused;
    private boolean closed;

    ServedClient(ClientThread thread, @Nullable Destination destination, Consumer<String> log) {
        this.thread = thread;
        this.log = log;
        this.destination = destination;
    }

    void accept(Worker worker, ConnectionRequest request) {
        endpoint = worker.accept(request, this);
    }

    boolean isClosed() {
        return closed;
    }

    boolean isUrgent() {
        return service != null && service.isUrgent();
    }

    void onTurn() {
        try {
            if (service != null && endpoint().isConnected()) {
                service.onTurn();
            }
        } catch (Failure | TransportException | IllegalArgumentException e) {
            refuse(e);
        }
    }

    Endpoint endpoint() {
        return requireNonNull(endpoint);
    }

    void reply(Packet packet) {
        replies.add(packet.toBytes());
        if (replies.size() > MOST_QUEUED_REPLIES) {
            endpoint().abort();
        }
        sendReplies();
    }

    @Override
    public void onConnected(Endpoint source) {
        String transports =
                source.lanes().stream().map(Lane::transport).distinct().collect(Collectors.joining(" and "));
        log.accept(HostPort.of(source.remoteAddress()) + " connected over " + transports);
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        try {
            if (service != null) {
                service.onMessage(message);
            } else if (!refused) {
                service = open(new Packet.Reader(message));
                // The first release's answer has no field.
                reply(new Packet(Packet.OK).number(1));
            }
        } catch (Failure | TransportException | CudaException e) {
            refuse(e);
        }
    }

    @Override
    public void onLargeMessage(Endpoint source, int length) {
        if (service == null) {
            throw Packet.malformed();
        }
        service.onLargeMessage(length);
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        try {
            if (service != null && source.isConnected()) {
                service.onCompletion(completion);
            }
        } catch (Failure | TransportException e) {
            refuse(e);
        }
    }

    @Override
    public void onWritable(Endpoint source) {
        sendReplies();
        if (service != null && source.isConnected()) {
            service.onWritable();
        }
    }

    @Override
    public void onClosed(Endpoint source, @Nullable TransportException cause) {
        closed = true;
        closeService();
        if (cause != null) {
            Main.say(requireNonNull(cause.getMessage()));
        }
        log.accept(HostPort.of(source.remoteAddress())
                + (refused ? " was refused: " : cause != null ? " failed: " : " left: ")
                + summary);
    }

    private Service open(Packet.Reader request) {
        if (request.type() != Packet.OPEN) {
            throw Packet.malformed();
        }
        long version = request.number();
        if (version != Packet.VERSION) {
            throw new Failure("it speaks version " + Packet.VERSION + " of the protocol, not " + version
                    + "; upgrade the older side");
        }
        long kind = request.number();
        if (kind == Packet.PERF_SERVICE) {
            return new PerfService(this);
        }
        if (kind != Packet.COPY_SERVICE) {
            throw Packet.malformed();
        }
        if (destination == null) {
            throw new Failure("it takes no copies; start it with --dir");
        }
        return new CopyService(this, destination);
    }

    private void refuse(RuntimeException cause) {
        Main.say("refused " + HostPort.of(endpoint().remoteAddress()) + ": " + cause.getMessage());
        closeService();
        refused = true;
        reply(new Packet(Packet.ERROR).text(String.valueOf(cause.getMessage())));
    }

    private void sendReplies() {
        while (!replies.isEmpty() && endpoint().isConnected() && endpoint().send(replies.element())) {
            replies.remove();
        }
        if (refused && replies.isEmpty()) {
            endpoint().close();
        }
    }

    private void closeService() {
        if (service != null) {
            service.close();
            summary = service.summary();
            service = null;
        }
    }
}
