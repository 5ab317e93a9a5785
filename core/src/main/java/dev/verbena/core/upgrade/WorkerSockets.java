package dev.verbena.core.upgrade;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.Worker;
import dev.verbena.core.handshake.PendingConnectionRequest;
import dev.verbena.core.socket.ByteBuffers;
import dev.verbena.core.socket.Pollable;
import dev.verbena.core.socket.Poller;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.wire.BufferPool;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.ThreadGuard.Turn;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/// Lets an event loop keep sockets of its own on its worker. Belongs to the worker's thread.
public final class WorkerSockets {
    /// A shorter buffer is copied together with its neighbours, which is cheaper than a system call of its own.
    private static final int LARGE = 32 << 10;

    private static final int MOST_COPIED = 128 << 10;

    private final DefaultWorker worker;

    /// Has a worker report one socket while that is wanted.
    public final class Watch {
        private final Pollable socket;
        private final Poller.Ready ready;
        private boolean attached;

        private Watch(Pollable socket, Poller.Ready ready) {
            this.socket = socket;
            this.ready = writable -> {
                worker.countWork();
                ready.onReady(writable);
            };
        }

        /// A socket of which nothing is wanted leaves the poller, which would report it for ever once it broke.
        public void want(boolean reading, boolean writing) throws IOException {
            if (!reading && !writing) {
                stop();
                return;
            }
            Turn turn = worker.guard.enter();
            try {
                if (!attached) {
                    socket.attach(worker.poller, ready);
                    attached = true;
                    worker.sockets.addUrgent(1);
                }
                if (socket instanceof TcpSocket connection) {
                    connection.wantRead(reading);
                    connection.wantWrite(writing);
                }
            } finally {
                turn.exit();
            }
        }

        public void stop() {
            if (attached) {
                Turn turn = worker.guard.enter();
                try {
                    attached = false;
                    worker.sockets.addUrgent(-1);
                    socket.detach();
                } finally {
                    turn.exit();
                }
            }
        }
    }

    public WorkerSockets(Worker worker) {
        this.worker = (DefaultWorker) worker;
    }

    /// Returns a client's socket, for its options only.
    public static TcpSocket socketOf(ConnectionRequest request) {
        return ((PendingConnectionRequest) request).socket();
    }

    /// Safe from any thread.
    public boolean hasSecret() {
        return worker.connector.hasSecret();
    }

    public Watch watch(Pollable socket, Poller.Ready ready) {
        return new Watch(socket, ready);
    }

    /// As [Worker#connect], with a socket that has begun to connect. The endpoint then owns it.
    public Endpoint connect(TcpSocket socket, EndpointOptions options, EndpointHandler handler) {
        Turn turn = enter();
        try {
            return worker.connector.connect(worker, socket, options, handler);
        } finally {
            turn.exit();
        }
    }

    /// As [Worker#listen], with a socket that is listening. The listener then owns it.
    public Listener listen(TcpListener socket, ListenerHandler handler) throws IOException {
        Turn turn = enter();
        try {
            return worker.connector.listen(worker, socket, handler);
        } finally {
            turn.exit();
        }
    }

    /// Reads into a buffer and advances it. Returns as [TcpSocket#read] does.
    public int read(TcpSocket socket, ByteBuffer target) throws IOException {
        if (!target.hasRemaining()) {
            return 0;
        }
        Turn turn = enter();
        BufferPool.Buffer scratch = null;
        try {
            MemorySegment into = MemorySegment.ofBuffer(target);
            scratch = into.isNative() ? null : worker.buffers.take();
            int count = scratch == null
                    ? socket.read(into, 0, target.remaining())
                    : socket.read(scratch.bytes(), 0, Math.min(target.remaining(), MOST_COPIED));
            if (count > 0 && scratch != null) {
                MemorySegment.copy(scratch.bytes(), 0, into, 0, count);
            }
            target.position(target.position() + Math.max(count, 0));
            return count;
        } finally {
            if (scratch != null) {
                worker.buffers.give(scratch);
            }
            turn.exit();
        }
    }

    /// Writes the first buffers of an array until the socket is full, and advances them.
    public long write(TcpSocket socket, ByteBuffer[] sources, int count) throws IOException {
        Turn turn = enter();
        BufferPool.Buffer scratch = null;
        try {
            long done = 0;
            // The bytes of the next buffer that have gone already.
            int skip = 0;
            for (int next = 0; next < count; ) {
                MemorySegment piece = MemorySegment.ofBuffer(sources[next]).asSlice(skip);
                int length = (int) piece.byteSize();
                if (piece.isNative() && (length >= LARGE || next == count - 1)) {
                    next++;
                    skip = 0;
                } else {
                    scratch = scratch == null ? worker.buffers.take() : scratch;
                    piece = scratch.bytes();
                    for (length = 0; next < count && length < MOST_COPIED; ) {
                        int part = Math.min(sources[next].remaining() - skip, MOST_COPIED - length);
                        MemorySegment.copy(MemorySegment.ofBuffer(sources[next]), skip, piece, length, part);
                        length += part;
                        skip = skip + part == sources[next].remaining() ? 0 : skip + part;
                        next += skip == 0 ? 1 : 0;
                    }
                }
                int taken = socket.write(piece, 0, length, next < count);
                done += taken;
                if (taken < length) {
                    break;
                }
            }
            ByteBuffers.advance(sources, 0, done);
            return done;
        } finally {
            if (scratch != null) {
                worker.buffers.give(scratch);
            }
            turn.exit();
        }
    }

    private Turn enter() {
        Turn turn = worker.guard.enter();
        if (!worker.isOpen()) {
            turn.exit();
            throw new IllegalStateException("the worker is closed");
        }
        return turn;
    }
}
