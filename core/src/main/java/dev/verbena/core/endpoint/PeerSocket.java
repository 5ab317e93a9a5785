package dev.verbena.core.endpoint;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.socket.Poller;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.wire.Abort;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// An endpoint's TCP socket: its frames, and what it tells of the peer's life.
public final class PeerSocket implements Poller.Ready, FrameReader.Receiver {
    private static final long DELIVERY_CHECK_NANOS = 200_000_000;

    final FrameReader reader;
    final FrameWriter writer;

    private final DefaultEndpoint endpoint;
    private final DefaultWorker worker;
    private final TcpSocket socket;
    private FrameReader.@Nullable Receiver dataReceiver;
    private boolean connecting;
    private boolean urgent;
    private boolean aborted;
    private boolean closed;
    private long flushedInEpoch = -1;

    /// Whether the peer's host may not yet have acknowledged all that we wrote.
    private boolean unsettled;

    private long sinceDeliveryCheck;

    /// Takes a socket that is connecting, or one whose hello a listener has read.
    PeerSocket(DefaultEndpoint endpoint, TcpSocket socket, boolean connecting, boolean preambleSent) {
        this.endpoint = endpoint;
        this.socket = socket;
        this.connecting = connecting;
        worker = endpoint.worker;
        reader = new FrameReader(socket, worker.buffers, connecting, this);
        writer = new FrameWriter(socket, worker.buffers, !preambleSent);
    }

    void start() throws IOException {
        socket.attach(worker.poller, this);
        socket.keepAlive(worker.settings.livenessTimeout());
        setUrgent(true);
        if (connecting) {
            socket.wantWrite(true);
            onReady(false);
        }
    }

    InetSocketAddress localAddress() {
        try {
            return socket.localAddress();
        } catch (IOException e) {
            throw new TransportException(Kind.RESOURCE, "the socket has no address: " + e.getMessage(), e);
        }
    }

    boolean isConnecting() {
        return connecting;
    }

    void carryData(FrameReader.Receiver receiver) {
        dataReceiver = receiver;
    }

    /// Sets whether the worker looks at this socket in every poll. One that carries data always is.
    void setUrgent(boolean wanted) {
        boolean next = !closed && (wanted || dataReceiver != null);
        if (next != urgent) {
            urgent = next;
            worker.sockets.addUrgent(next ? 1 : -1);
        }
    }

    void send(int type, int argument, Encoder body) {
        writer.control(type, argument, body);
        endpoint.schedule();
    }

    void flushSoon() {
        if (flushedInEpoch == worker.epoch()) {
            endpoint.schedule();
        } else {
            flushedInEpoch = worker.epoch();
            flush();
        }
    }

    /// Writes, unless the socket is known to be full.
    void flush() {
        if (connecting || writer.isEmpty()) {
            return;
        }
        unsettled = true;
        endpoint.watch();
        if (!writer.isBlocked()) {
            write();
        }
    }

    void flushWithTail(MemorySegment source, long offset, int length) {
        unsettled = true;
        endpoint.watch();
        try {
            writer.flushWithTail(source, offset, length);
        } catch (RuntimeException freed) {
            // Part of a frame has left, so nothing can follow it.
            writer.close();
            throw freed;
        }
        announceRoom();
    }

    int writeFrames(MemorySegment[] bodies, int count, int type, int lastType) {
        unsettled = true;
        endpoint.watch();
        try {
            return writer.writeFrames(bodies, count, type, lastType);
        } catch (RuntimeException freed) {
            writer.close();
            throw freed;
        }
    }

    @Override
    public void onReady(boolean writable) {
        if (closed) {
            return;
        }
        try {
            if (connecting) {
                finishConnect();
                return;
            }
            if (writable && writer.isBlocked()) {
                worker.countWork();
                write();
                endpoint.schedule();
            }
            if (reader.read()) {
                worker.countWork();
                if (dataReceiver != null) {
                    worker.sockets.sawData(this);
                }
            }
        } catch (IOException e) {
            ended(e);
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
    }

    @Override
    public void onFrame(int type, int argument, MemorySegment buffer, long offset, int length) {
        if (type < Frames.FIRST_DATA_TYPE) {
            endpoint.onControl(
                    type, argument, new Decoder(buffer.asSlice(offset, length).toArray(JAVA_BYTE)));
        } else if (dataReceiver != null) {
            dataReceiver.onFrame(type, argument, buffer, offset, length);
        } else {
            throw Frames.violation("data on a socket that carries none");
        }
    }

    /// Returns whether to be ticked again.
    ///
    /// @throws TransportException if the peer's host has fallen silent
    boolean tick(long elapsedNanos) {
        sinceDeliveryCheck += elapsedNanos;
        if (closed || !unsettled || sinceDeliveryCheck < DELIVERY_CHECK_NANOS) {
            return unsettled && !closed;
        }
        sinceDeliveryCheck = 0;
        TcpSocket.Delivery delivery = socket.delivery(worker.settings.livenessTimeout());
        if (delivery == TcpSocket.Delivery.UNANSWERED) {
            throw silentHost(null);
        }
        unsettled = delivery == TcpSocket.Delivery.IN_FLIGHT || !writer.isEmpty();
        return unsettled;
    }

    /// Tells the peer of a failure, once, if that can be done without waiting.
    void abort(TransportException failure) {
        try {
            if (!aborted && !connecting) {
                aborted = true;
                setUrgent(true);
                Abort.send(writer, failure.kind(), Failures.reason(failure));
            }
        } catch (RuntimeException | VirtualMachineError unsendable) {
            Failures.LOG.log(System.Logger.Level.DEBUG, "a peer was not told why its connection ended", unsendable);
        }
    }

    void close(@Nullable TransportException failure) {
        closed = true;
        if (failure != null) {
            abort(failure);
        }
        setUrgent(false);
        worker.sockets.forget(this);
        writer.close();
        reader.close();
        socket.close();
    }

    private void ended(IOException error) {
        socket.detach();
        worker.sockets.forget(this);
        try {
            endpoint.socketEnded(explain(error));
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
    }

    private void write() {
        writer.flush();
        announceRoom();
    }

    private void announceRoom() {
        if (writer.hasRoomAgain()) {
            endpoint.roomMayExist();
            endpoint.schedule();
        }
    }

    private void finishConnect() throws IOException {
        if (socket.finishConnect()) {
            connecting = false;
            socket.wantWrite(false);
            // The server gives a silent client only so long, and many others may connect before the next poll.
            flush();
            endpoint.schedule();
        }
    }

    private TransportException explain(IOException error) {
        if (connecting) {
            return unreachable(error);
        }
        String reason = Failures.reason(Objects.requireNonNullElse(writer.failure(), error));
        if (reason.contains("timed out") || reason.contains("No route")) {
            return silentHost(error);
        }
        return new TransportException(
                Kind.PEER_LOST, "the peer's socket ended without a goodbye, so its process has probably died", error);
    }

    static TransportException unreachable(IOException error) {
        return new TransportException(
                Kind.UNREACHABLE, Failures.reason(error) + "; check that a server is listening there", error);
    }

    private TransportException silentHost(@Nullable IOException error) {
        return new TransportException(
                Kind.PEER_LOST,
                "the peer's host has been silent for " + Failures.show(worker.settings.livenessTimeout())
                        + "; check that host and the network",
                error);
    }
}
