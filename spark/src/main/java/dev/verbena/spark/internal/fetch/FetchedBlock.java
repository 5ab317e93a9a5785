package dev.verbena.spark.internal.fetch;

import dev.verbena.spark.internal.common.Buffers;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.ManagedBuffer;

/// A block in our memory, as Spark takes it. Once it is released, its streams throw, and never give another's bytes.
final class FetchedBlock extends ManagedBuffer {
    private final Buffers.Buffer buffer;
    private final TaskBuffers task;
    private final AtomicInteger references = new AtomicInteger(1);

    FetchedBlock(Buffers.Buffer buffer, TaskBuffers task) {
        this.buffer = buffer;
        this.task = task;
    }

    @Override
    public long size() {
        return buffer.size;
    }

    /// Returns a copy, since a view could outlive the block.
    @Override
    public ByteBuffer nioByteBuffer() throws IOException {
        byte[] bytes = new byte[Math.toIntExact(buffer.size)];
        createInputStream().readNBytes(bytes, 0, bytes.length);
        return ByteBuffer.wrap(bytes);
    }

    @Override
    public InputStream createInputStream() {
        return new Bytes();
    }

    @Override
    public ManagedBuffer retain() {
        references.incrementAndGet();
        return this;
    }

    @Override
    public ManagedBuffer release() {
        if (references.decrementAndGet() == 0) {
            task.free(buffer);
        }
        return this;
    }

    @Override
    public Object convertToNetty() throws IOException {
        return Unpooled.wrappedBuffer(nioByteBuffer());
    }

    @Override
    public Object convertToNettyForSsl() throws IOException {
        return convertToNetty();
    }

    private final class Bytes extends InputStream {
        private final MemorySegment memory = buffer.memory();
        private long left = buffer.size;
        private int nextSpan;
        private long at;
        private long spanEnd;

        @Override
        public int read() {
            if (left == 0) {
                return -1;
            }
            int value = Byte.toUnsignedInt(memory.get(ValueLayout.JAVA_BYTE, take(inSpan(1))));
            requireHeld();
            return value;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            Objects.checkFromIndexSize(offset, length, target.length);
            if (left == 0 && length > 0) {
                return -1;
            }
            int done = 0;
            while (done < length && left > 0) {
                int count = inSpan(length - done);
                MemorySegment.copy(memory, ValueLayout.JAVA_BYTE, take(count), target, offset + done, count);
                done += count;
            }
            requireHeld();
            return done;
        }

        @Override
        public long skip(long length) {
            long done = 0;
            while (done < length && left > 0) {
                int count = inSpan(length - done);
                var _ = take(count);
                done += count;
            }
            return done;
        }

        @Override
        public int available() {
            return (int) Math.min(left, Integer.MAX_VALUE);
        }

        /// Returns how many of the wanted bytes lie together.
        private int inSpan(long wanted) {
            if (at == spanEnd) {
                Buffers.Span span = buffer.spans.get(nextSpan++);
                at = span.offset();
                spanEnd = at + span.length();
            }
            return (int) Math.min(wanted, spanEnd - at);
        }

        private long take(int count) {
            left -= count;
            at += count;
            return at - count;
        }

        /// It comes after the copy, because another thread may end the task during one. Spark would blame the
        /// block's owner for an `IOException`.
        private void requireHeld() {
            VarHandle.acquireFence();
            if (buffer.isFreed()) {
                throw new IllegalStateException("the block has been released");
            }
        }
    }
}
