package dev.verbena.netty;

import dev.verbena.TransportException;
import dev.verbena.core.socket.ByteBuffers;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.upgrade.WorkerSockets;
import io.netty.buffer.ByteBuf;
import io.netty.channel.RecvByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// A socket channel's plain TCP connection, whose directions may each move to a bridge. Belongs to the event loop.
@SuppressWarnings("deprecation") // Channel.Unsafe still returns RecvByteBufAllocator.Handle.
final class PlainSocket implements OutboundBytes.Sink {
    final SocketUpgrade upgrade;

    private final VerbenaSocketChannel channel;
    private final TcpSocket socket;
    private final WorkerSockets sockets;
    private final WorkerSockets.Watch watch;
    private boolean connecting;
    private boolean watchingInput;
    private boolean mayHaveBytes = true;
    private boolean ended;
    private boolean full;

    /// A read that may have had TCP's last byte. It waits for the rest of that write, which comes on the bridge.
    private @Nullable ByteBuf held;

    PlainSocket(VerbenaSocketChannel channel, TcpSocket socket, VerbenaIoHandler loop) {
        this.channel = channel;
        this.socket = socket;
        sockets = loop.sockets;
        watch = sockets.watch(socket, this::onReady);
        connecting = channel.parent() == null;
        upgrade = new SocketUpgrade(channel, socket, loop);
    }

    /// Returns whether the connection is made, or throws why it failed.
    boolean finishConnect() throws IOException {
        connecting = connecting && !socket.finishConnect();
        return !connecting;
    }

    /// Returns whether a `read` of the channel's needs [#read] to run.
    boolean hasInput() {
        SocketBridge bridge = upgrade.movedInput();
        return held != null || (bridge != null ? bridge.hasBytes() : !watchingInput && readsTcp());
    }

    /// Runs one round of reads, and reports the input's end once nothing lies before it.
    void read() {
        if (held != null) {
            passOn(held);
            return;
        }
        try {
            if ((mayHaveBytes || upgrade.failure() != null) && readsTcp()) {
                readTcp();
            }
        } catch (IOException e) {
            channel.endInput(e);
        }
        SocketBridge bridge = upgrade.movedInput();
        if (!channel.isOpen() || held != null) {
            return;
        }
        if (bridge != null) {
            bridge.read();
        } else if (!channel.inputShutDown) {
            endIfDue();
        }
    }

    /// Asks the worker for the events that the channel now waits for.
    void updateWatch() throws IOException {
        boolean wanted = channel.isOpen() && channel.isOnLoop();
        watchingInput = wanted && !connecting && readsTcp();
        watch.want(watchingInput, wanted && (connecting || full));
    }

    void stopWatching() {
        watchingInput = false;
        watch.stop();
    }

    @Override
    public long write(ByteBuffer[] sources, int count) throws IOException {
        SocketBridge bridge = upgrade.namedOutput();
        if (bridge != null && upgrade.outputHasMoved()) {
            return bridge.write(sources, count);
        }
        long wanted = ByteBuffers.remaining(sources, 0, count);
        if (wanted == 0) {
            return 0;
        }
        long done = bridge == null ? sockets.write(socket, sources, count) : writeLastByte(sources);
        upgrade.sent(done);
        setFull(done < (bridge == null ? wanted : 1));
        return bridge == null || done == 0 ? done : done + bridge.writeFirst(sources, count);
    }

    @Override
    public boolean isWritable() {
        SocketBridge bridge = upgrade.namedOutput();
        return (bridge != null && upgrade.outputHasMoved()) ? bridge.isWritable() : !full;
    }

    @Override
    public boolean hasEnded() {
        SocketBridge bridge = upgrade.namedOutput();
        return bridge != null ? bridge.hasEnded() : upgrade.failure() != null;
    }

    void shutdownOutput() throws IOException {
        socket.shutdownOutput();
        upgrade.shutdownOutput();
    }

    void close(boolean reset) {
        dropHeld();
        stopWatching();
        try {
            if (reset || upgrade.failure() != null) {
                socket.resetOnClose();
            }
        } catch (IOException alreadyBroken) {
            // There is nobody to reset.
        }
        socket.close();
        upgrade.close(reset);
    }

    /// A broken socket may be reported as neither readable nor writable.
    private void onReady(boolean writable) {
        mayHaveBytes = true;
        if (full && (writable || !watchingInput)) {
            full = false;
            channel.roomSeen = true;
        }
        channel.schedule();
    }

    private boolean readsTcp() {
        return !ended && !channel.inputShutDown && channel.wantsToRead() && upgrade.movedInput() == null;
    }

    private void readTcp() throws IOException {
        RecvByteBufAllocator.Handle sizer = channel.unsafe().recvBufAllocHandle();
        sizer.reset(channel.config());
        boolean any = false;
        try {
            do {
                ByteBuf bytes = readOnce(sizer);
                if (bytes == null) {
                    break;
                }
                // By the next run, a poll has brought any count that the peer sent before these bytes.
                if (upgrade.awaitsCount() || upgrade.movedInput() != null) {
                    held = bytes;
                    channel.schedule();
                    break;
                }
                any = true;
                sizer.incMessagesRead(1);
                channel.readPending = false;
                channel.pipeline().fireChannelRead(bytes);
            } while (sizer.continueReading()
                    && channel.isOpen()
                    && !channel.inputShutDown
                    && upgrade.movedInput() == null);
        } finally {
            if (any) {
                sizer.readComplete();
                channel.pipeline().fireChannelReadComplete();
            }
        }
        if (any && upgrade.failure() != null) {
            // The failure is reported once a read finds nothing.
            mayHaveBytes = true;
            channel.schedule();
        }
    }

    private void passOn(ByteBuf bytes) {
        SocketBridge bridge = upgrade.movedInput();
        if (channel.inputShutDown) {
            dropHeld();
            channel.schedule();
            return;
        }
        if (!channel.wantsToRead() || (bridge != null && bridge.awaitsSeam())) {
            return;
        }
        held = null;
        if (bridge != null) {
            bridge.fill(bytes);
        }
        channel.schedule();
        channel.readPending = false;
        channel.pipeline().fireChannelRead(bytes);
        channel.pipeline().fireChannelReadComplete();
    }

    private void dropHeld() {
        if (held != null) {
            held.release();
            held = null;
        }
    }

    private @Nullable ByteBuf readOnce(RecvByteBufAllocator.Handle sizer) throws IOException {
        ByteBuf bytes = sizer.allocate(channel.alloc());
        int count = 0;
        try {
            sizer.attemptedBytesRead(bytes.writableBytes());
            mayHaveBytes = false;
            count = sockets.read(socket, bytes.internalNioBuffer(bytes.writerIndex(), bytes.writableBytes()));
        } finally {
            if (count <= 0) {
                bytes.release();
            }
        }
        sizer.lastBytesRead(count);
        ended = count < 0;
        if (count <= 0) {
            return null;
        }
        upgrade.received(count);
        return bytes.writerIndex(bytes.writerIndex() + count);
    }

    /// The end of TCP is the end of the input only if the peer wrote nothing to the bridge.
    private void endIfDue() {
        TransportException failure = upgrade.failure();
        if (failure != null && (ended || (!mayHaveBytes && channel.wantsToRead()))) {
            channel.endInput(Failures.whileReading(failure));
        } else if (ended && !upgrade.awaitsCount()) {
            channel.endInput(null);
        }
    }

    /// Advances the buffer that had the byte.
    private long writeLastByte(ByteBuffer[] sources) throws IOException {
        int index = 0;
        while (!sources[index].hasRemaining()) {
            index++;
        }
        ByteBuffer source = sources[index];
        int done = (int) sockets.write(socket, new ByteBuffer[] {source.slice(source.position(), 1)}, 1);
        source.position(source.position() + done);
        return done;
    }

    private void setFull(boolean now) throws IOException {
        if (now != full) {
            full = now;
            updateWatch();
        }
    }
}
