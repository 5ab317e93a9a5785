package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Spinner;
import dev.verbena.cuda.CudaException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/// One client of `verbena serve`, from its first message to its end.
final class ServedClient implements EndpointHandler {
    private static final int MOST_QUEUED_REPLIES = 1024;

    private final @Nullable Destination destination;
    private final Queue<byte[]> replies = new ArrayDeque<>();
    private @Nullable Endpoint endpoint;
    private @Nullable Service service;
    private boolean refused;
    private boolean closed;

    ServedClient(@Nullable Destination destination) {
        this.destination = destination;
    }

    void serve(Worker worker, ConnectionRequest request) {
        endpoint = worker.accept(request, this);
        Spinner spinner = new Spinner(worker);
        Duration nap = Duration.ofSeconds(1);
        while (!closed && worker.isOpen()) {
            if (service != null && service.isUrgent()) {
                for (int polls = 0; polls < 1000 && worker.isOpen(); polls++) {
                    spinner.poll();
                }
            } else {
                worker.await(nap);
            }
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
    public void onMessage(Endpoint source, Message message) {
        try {
            if (service != null) {
                service.onMessage(message);
            } else if (!refused) {
                service = open(new Packet.Reader(message));
                reply(new Packet(Packet.OK));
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
            service = null;
        }
    }
}
