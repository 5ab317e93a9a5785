package dev.verbena.nio.programs;

import java.io.IOException;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// Makes seeded calls on both ends of a connection, and prints what each returned or threw.
///
/// Even seeds start on a connection that has moved, and odd ones move somewhere on the way.
public final class RandomCalls {
    private static final int CALLS = 150;

    /// Below this, no kernel refuses a write.
    private static final int MOST_UNREAD = 30_000;

    private final Random random;
    private final Selector selector = Selector.open();
    private final Pipe pipe = Pipe.open();
    private final FileChannel file;
    private final End[] ends = new End[2];
    private final StringBuilder out = new StringBuilder();

    private final class End {
        final SocketChannel channel;
        final String name;
        final Noise sent = new Noise();
        final Noise received = new Noise();

        /// What a kernel does after it has reported a reset depends on who asked first.
        boolean failed;

        End(SocketChannel channel, String name) throws IOException {
            this.channel = channel;
            this.name = name;
            register();
        }

        Object register() throws IOException {
            return channel.configureBlocking(false)
                    .register(selector, SelectionKey.OP_READ, name)
                    .interestOps();
        }
    }

    private RandomCalls(long seed, FileChannel file) throws IOException {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.file = file;
    }

    public static void main(String[] arguments) throws Exception {
        Path path = Files.createTempFile("verbena", null);
        try (FileChannel file = FileChannel.open(
                path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            for (int seed = Integer.parseInt(arguments[0]); seed < Integer.parseInt(arguments[1]); seed++) {
                System.out.print(new RandomCalls(seed, file).run(seed));
            }
        }
    }

    private String run(int seed) throws Exception {
        try (Pair pair = seed % 2 == 0 ? Pair.moved() : Pair.open();
                DatagramChannel datagrams = DatagramChannel.open();
                SocketChannel unix = SocketChannel.open(StandardProtocolFamily.UNIX);
                selector;
                Pipe.SinkChannel _ = pipe.sink();
                Pipe.SourceChannel source = pipe.source()) {
            source.configureBlocking(false).register(selector, SelectionKey.OP_READ, "pipe");
            datagrams
                    .configureBlocking(false)
                    .register(selector, random.nextBoolean() ? SelectionKey.OP_WRITE : 0, "udp");
            unix.configureBlocking(false).register(selector, 0, "unix");
            ends[0] = new End(pair.client(), "client");
            ends[1] = new End(pair.server(), "server");
            for (int i = 0; i < CALLS && !ends[0].failed && !ends[1].failed; i++) {
                int side = random.nextInt(2);
                out.append(seed)
                        .append('.')
                        .append(i)
                        .append(' ')
                        .append(ends[side].name)
                        .append(' ');
                call(ends[side], ends[1 - side], i > CALLS / 2 && random.nextInt(10) == 0);
                LockSupport.parkNanos(seed % 2 * 200_000L);
            }
        }
        return out.toString();
    }

    private void call(End end, End peer, boolean ending) throws InterruptedException {
        SocketChannel channel = end.channel;
        long sentBefore = end.sent.position();
        int size = random.nextInt(1 << random.nextInt(14));
        int room = Math.clamp(MOST_UNREAD - end.sent.position() + peer.received.position(), 0, size);
        int choice = ending ? 20 + random.nextInt(5) : random.nextInt(17);
        boolean direct = random.nextBoolean();
        int ops =
                (random.nextBoolean() ? SelectionKey.OP_READ : 0) | (random.nextBoolean() ? SelectionKey.OP_WRITE : 0);
        switch (choice) {
            case 0, 1 -> note(end, "write", () -> sent(end, channel.write(end.sent.fill(buffer(room, direct), 0))));
            case 2 ->
                note(
                        end,
                        "gather",
                        () -> sent(end, channel.write(new ByteBuffer[] {
                            end.sent.fill(buffer(room / 3, direct), 0),
                            buffer(0, direct),
                            end.sent.fill(buffer(room / 2, !direct), room / 3)
                        })));
            case 3 ->
                note(end, "transferTo", () -> {
                    // The kernel reads the file's pages later, so a place in the file always has the same byte.
                    long at = end.sent.position();
                    file.write(end.sent.fill(buffer(room, direct), 0), at);
                    return sent(end, file.transferTo(at, room, channel));
                });
            case 4, 5 ->
                note(end, "read", () -> {
                    ByteBuffer into = buffer(2 * size, direct);
                    return checked(end, channel.read(into), into);
                });
            case 6 ->
                note(end, "scatter", () -> {
                    ByteBuffer[] into = {buffer(size / 4, direct), buffer(0, direct), buffer(2 * size, !direct)};
                    return checked(end, channel.read(into), into);
                });
            case 7 ->
                note(end, "read only", () -> channel.read(buffer(size, direct).asReadOnlyBuffer()));
            case 8, 9 -> note(end, "select", () -> select(direct));
            case 10 ->
                note(
                        end,
                        "interest",
                        () -> channel.keyFor(selector).interestOps(ops).interestOps());
            case 11 ->
                note(
                        end,
                        "pipe",
                        () -> direct
                                ? pipe.sink().write(buffer(1, true))
                                : pipe.source().read(buffer(99, true)));
            case 12 ->
                note(
                        end,
                        "stream read",
                        () -> blocking(end, () -> {
                            channel.socket().setSoTimeout(1);
                            byte[] into = new byte[size];
                            int count = channel.socket().getInputStream().read(into);
                            return checked(end, count, ByteBuffer.wrap(into).position(Math.max(count, 0)));
                        }));
            case 13 ->
                note(
                        end,
                        "stream write",
                        () -> blocking(end, () -> {
                            channel.socket()
                                    .getOutputStream()
                                    .write(end.sent
                                            .fill(ByteBuffer.allocate(room), 0)
                                            .array());
                            return sent(end, room);
                        }));
            case 14 ->
                note(end, "available", () -> channel.socket().getInputStream().available());
            case 15 ->
                note(
                        end,
                        "option",
                        () -> channel.setOption(StandardSocketOptions.SO_KEEPALIVE, direct)
                                .socket()
                                .getKeepAlive());
            case 16 -> note(end, "wakeup", () -> selector.wakeup().select(_ -> {}));
            case 20 -> note(end, "shutdownInput", () -> channel.shutdownInput().isOpen());
            case 21, 22 ->
                note(end, "shutdownOutput", () -> channel.shutdownOutput().isOpen());
            default ->
                note(end, "close " + choice + direct, () -> {
                    if (choice == 23 && direct) {
                        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
                    }
                    channel.close();
                    return select(false);
                });
        }
        // A kernel tells the other end at once.
        Socket other = peer.channel.socket();
        boolean unheard = end.sent.position() > sentBefore && other.isInputShutdown() && other.isOutputShutdown();
        Thread.sleep((ending || unheard) && Pair.AGENT ? 40 : 0);
    }

    private Object blocking(End end, Callable<Object> action) throws Exception {
        SelectionKey key = end.channel.keyFor(selector);
        if (key != null) {
            key.cancel();
        }
        end.channel.configureBlocking(true);
        try {
            return action.call();
        } finally {
            selector.selectNow(_ -> {});
            end.register();
        }
    }

    private Object select(boolean withAction) throws IOException {
        Map<Object, Integer> ready = new TreeMap<>();
        Consumer<SelectionKey> note = key -> ready.merge(key.attachment(), key.readyOps(), (_, _) -> -1);
        int count = withAction ? selector.selectNow(note) : selector.selectNow();
        selector.selectedKeys().forEach(note);
        selector.selectedKeys().clear();
        return count + " " + ready + " of " + selector.keys().size();
    }

    private void note(End end, String call, Callable<Object> action) {
        Object result;
        try {
            result = action.call();
        } catch (Exception e) {
            result = e.getClass().getName();
            end.failed = String.valueOf(e.getMessage()).matches("Broken pipe|Connection reset.*");
        }
        out.append(call).append(": ").append(result).append('\n');
    }

    private static long sent(End end, long count) {
        end.sent.advance(count);
        return count;
    }

    private static long checked(End end, long count, ByteBuffer... buffers) {
        Stream.of(buffers).forEach(buffer -> end.received.check(buffer.flip()));
        return count;
    }

    private static ByteBuffer buffer(int size, boolean direct) {
        return direct ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
    }
}
