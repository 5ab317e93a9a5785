package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/// One endpoint of the other JVM. It does what its client's messages say, and prints how the connection ended.
///
/// A command is a byte and then little-endian longs.
final class Peer implements EndpointHandler {
    /// Comes straight back.
    static final int ECHO = 0;

    /// The next of [Pattern#numbered], which is checked and counted.
    static final int NUMBERED = 1;

    /// `largest`: sets the size of numbered messages. Answers with their count.
    static final int COUNT = 2;

    /// `count, largest, close`: sends numbered messages.
    static final int STREAM = 3;

    /// `size, offset, length, writable`: fills a small region with pattern 1 and answers with a key.
    static final int SHARE = 4;

    /// `offset, length`: answers with a checksum of the region.
    static final int CHECKSUM = 5;

    /// Closes the share, and answers.
    static final int REVOKE = 6;

    /// `millis`: answers, and then does not poll.
    static final int SLEEP = 7;

    /// `millis, count`: after a delay, sends empty messages.
    static final int LATER = 8;

    /// `length, repeats`, then a key: writes pattern 2 there, or reads if `repeats` is negative, and
    /// answers with the number that failed.
    static final int WRITE = 9;

    static final int ABORT = 10;

    /// Answers, and pauses for good.
    static final int PAUSE = 11;

    /// Has later regions be memory that Verbena did not allocate, which `shm` cannot map, and answers.
    static final int FOREIGN = 12;

    /// Closes the share, zeroes the region from its end, and answers.
    static final int REVOKE_AND_ERASE = 13;

    private final Fabric fabric;
    private final AtomicLong sleepMillis;
    private final Queue<byte[]> outbox = new ArrayDeque<>();
    private Region region;
    private Share share;
    private RemoteRegion remote;
    private long received;
    private int largest = 1000;
    private long streamed;
    private long toStream;
    private boolean closeAfterStream;
    private boolean reading;
    private boolean foreign;
    private long writesLeft;
    private long writesFailed;

    /// @param sleepMillis where to ask the fabric's thread to stop polling for a while
    Peer(Fabric fabric, AtomicLong sleepMillis) {
        this.fabric = fabric;
        this.sleepMillis = sleepMillis;
    }

    static byte[] command(int type, long... arguments) {
        ByteBuffer bytes = ByteBuffer.allocate(1 + 8 * arguments.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.put((byte) type).asLongBuffer().put(arguments);
        return bytes.array();
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        LongUnaryOperator argument = index -> message.getLong(1 + 8 * (int) index);
        switch (message.length() == 0 ? ECHO : message.getByte(0)) {
            case ECHO -> outbox.add(message.toByteArray());
            case NUMBERED ->
                assertThat(Arrays.equals(message.toByteArray(), Pattern.numbered(received++, largest)))
                        .isTrue();
            case COUNT -> {
                largest = (int) argument.applyAsLong(0);
                answer(received);
            }
            case STREAM -> {
                toStream = argument.applyAsLong(0);
                largest = (int) argument.applyAsLong(1);
                closeAfterStream = argument.applyAsLong(2) != 0;
            }
            case SHARE -> {
                allocate(argument.applyAsLong(0), 1);
                Access access = argument.applyAsLong(3) != 0 ? Access.READ_WRITE : Access.READ;
                share = region.share(argument.applyAsLong(1), argument.applyAsLong(2), access);
                outbox.add(share.key());
            }
            case CHECKSUM ->
                answer(Pattern.checksum(region.segment().asSlice(argument.applyAsLong(0), argument.applyAsLong(1))));
            case REVOKE -> {
                share.close();
                answer(0);
            }
            case REVOKE_AND_ERASE -> {
                share.close();
                Pattern.eraseFromTheEnd(region.segment());
                answer(0);
            }
            case SLEEP -> {
                sleepMillis.set(argument.applyAsLong(0));
                answer(0);
            }
            case LATER -> {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(argument.applyAsLong(0)));
                LongStream.range(0, argument.applyAsLong(1)).forEach(_ -> outbox.add(new byte[0]));
            }
            case WRITE -> {
                if (region != null && share == null) {
                    region.close();
                }
                allocate(argument.applyAsLong(0), 2);
                writesFailed = 0;
                writesLeft = Math.abs(argument.applyAsLong(1));
                reading = argument.applyAsLong(1) < 0;
                remote = endpoint.remote(Arrays.copyOfRange(message.toByteArray(), 17, message.length()));
                transfer(endpoint);
            }
            case FOREIGN -> {
                foreign = true;
                answer(0);
            }
            case ABORT -> endpoint.abort();
            case PAUSE -> {
                endpoint.pause();
                answer(0);
            }
            default -> throw new AssertionError("unknown command");
        }
        onWritable(endpoint);
    }

    @Override
    public void onCompletion(Endpoint endpoint, Completion completion) {
        writesFailed += completion.failure() == null ? 0 : 1;
        if (--writesLeft > 0 && writesFailed == 0 && endpoint.isConnected()) {
            transfer(endpoint);
        } else {
            answer(writesFailed);
            onWritable(endpoint);
        }
    }

    @Override
    public void onWritable(Endpoint endpoint) {
        while (endpoint.isConnected() && !outbox.isEmpty() && endpoint.send(MemorySegment.ofArray(outbox.peek()))) {
            outbox.remove();
        }
        while (endpoint.isConnected()
                && streamed < toStream
                && endpoint.send(MemorySegment.ofArray(Pattern.numbered(streamed, largest)))) {
            streamed++;
        }
        if (closeAfterStream && streamed == toStream) {
            endpoint.close();
        }
    }

    @Override
    public void onClosed(Endpoint endpoint, TransportException cause) {
        System.out.println(endpoint.remoteAddress().getPort() + " got " + received + ", "
                + (cause == null ? "closed" : cause.kind()));
        if (region != null) {
            region.close();
        }
    }

    private void transfer(Endpoint endpoint) {
        assertThat(
                        reading
                                ? endpoint.read(region, 0, remote, 0, region.size(), 0)
                                : endpoint.write(region, 0, remote, 0, region.size(), 0))
                .isTrue();
    }

    private void allocate(long size, long seed) {
        region = foreign ? fabric.register(Arena.ofAuto().allocate(size, Long.BYTES)) : fabric.allocate(size);
        if (size <= 64 << 20) {
            Pattern.fill(region.segment(), seed);
        }
    }

    private void answer(long value) {
        outbox.add(command(ECHO, value));
    }
}
