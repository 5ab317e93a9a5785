package dev.verbena.nio.programs;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/// Blocks platform and virtual threads in every way that a channel can, and prints how each call ended.
public final class Threads {
    private static final int LARGE = 24 << 20;

    private final Thread.Builder threads;

    private interface Step {
        void run(Pair pair, Thread blocked) throws Exception;
    }

    private interface FileStep {
        void run(FileChannel file, Thread blocked) throws Exception;
    }

    private interface Call {
        Object run(Pair pair) throws Exception;
    }

    private Threads(Thread.Builder threads) {
        this.threads = threads;
    }

    public static void main(String[] arguments) throws Exception {
        new Threads(Thread.ofPlatform()).run();
        new Threads(Thread.ofVirtual()).run();
    }

    private void run() throws Exception {
        Map<String, Call> calls = new LinkedHashMap<>();
        calls.put("read", pair -> pair.client().read(ByteBuffer.allocate(9)));
        calls.put("stream read", pair -> pair.client().socket().getInputStream().read());
        calls.put("write", pair -> {
            for (ByteBuffer bytes = ByteBuffer.allocateDirect(1 << 20); ; ) {
                pair.client().write(bytes.clear());
            }
        });
        calls.put("select", pair -> {
            try (Selector selector = Selector.open()) {
                pair.client().configureBlocking(false).register(selector, SelectionKey.OP_READ);
                return selector.select(400);
            }
        });
        Map<String, Step> steps = new LinkedHashMap<>();
        steps.put("interrupt", (_, blocked) -> blocked.interrupt());
        steps.put("close", (pair, _) -> pair.client().close());
        steps.put("shutdown", (pair, _) -> pair.client().shutdownOutput().shutdownInput());
        steps.put("peer's close", (pair, _) -> pair.server().close());
        steps.put(
                "peer's reset",
                (pair, _) -> pair.server()
                        .setOption(StandardSocketOptions.SO_LINGER, 0)
                        .close());
        for (var call : calls.entrySet()) {
            for (var step : steps.entrySet()) {
                System.out.println(
                        call.getKey() + ", " + step.getKey() + ": " + disturb(call.getValue(), step.getValue()));
            }
        }
        System.out.println("transfer, interrupt: " + disturbTransfer((_, blocked) -> blocked.interrupt()));
        System.out.println("transfer, file's close: " + disturbTransfer((file, _) -> file.close()));
        System.out.println("polling read, close: " + closeUnderPollingReads());
        System.out.println("select, slow close: " + selectDuringClose());
        System.out.println("half-close, blocked writer: " + halfCloseWhileTheServerWrites());
        System.out.println("duplex: " + duplex());
        System.out.println("write before reading: " + writeBeforeReading());
        System.out.println("file: " + file());
        System.out.println("many: " + many());
    }

    private String disturb(Call call, Step step) throws Exception {
        try (Pair pair = Pair.moved()) {
            FutureTask<Object> task = new FutureTask<>(() -> call.run(pair));
            Thread blocked = threads.start(task);
            Thread.sleep(100);
            step.run(pair, blocked);
            try {
                return task.get(20, TimeUnit.SECONDS) + ", open "
                        + pair.client().isOpen();
            } catch (ExecutionException e) {
                // The JDK's write may or may not have taken some bytes when it is closed.
                Class<?> type = e.getCause().getClass();
                return type.getSimpleName().replace("AsynchronousClose", "ClosedChannel") + ", open "
                        + pair.client().isOpen();
            }
        }
    }

    private String disturbTransfer(FileStep step) throws Exception {
        try (Pair pair = Pair.moved();
                FileChannel file = largeFile()) {
            FutureTask<Object> task = new FutureTask<>(() -> {
                while (true) {
                    var _ = file.transferTo(0, LARGE, pair.client());
                }
            });
            // The JDK itself cannot end a virtual thread's transfer.
            Thread blocked = Thread.ofPlatform().start(task);
            Thread.sleep(100);
            start(() -> {
                        step.run(file, blocked);
                        return 0L;
                    })
                    .get(20, TimeUnit.SECONDS);
            return String.valueOf(endsClosed(task));
        }
    }

    /// A read must never take its own channel's close for the peer's.
    private Object closeUnderPollingReads() throws Exception {
        boolean always = true;
        for (int i = 0; i < 20; i++) {
            try (Pair pair = Pair.moved()) {
                pair.client().configureBlocking(false);
                Future<Long> reads = start(() -> {
                    while (pair.client().read(ByteBuffer.allocate(9)) == 0) {
                        Thread.onSpinWait();
                    }
                    return 0L;
                });
                Thread.sleep(5);
                pair.client().close();
                always &= endsClosed(reads);
            }
        }
        return always;
    }

    /// Nor does a channel become ready by being closed. The JDK's lock holds the close up at its first step.
    private Object selectDuringClose() throws Exception {
        try (Pair pair = Pair.moved();
                Selector selector = Selector.open()) {
            pair.client().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            Field field = pair.client().getClass().getDeclaredField("stateLock");
            field.setAccessible(true);
            Future<Long> closing;
            int selected;
            synchronized (field.get(pair.client())) {
                closing = start(() -> {
                    pair.client().close();
                    return 0L;
                });
                selected = selector.select(300);
            }
            result(closing);
            return selected;
        }
    }

    /// The server's write is blocked in the kernel for the whole time that the connection tries to move.
    private Object halfCloseWhileTheServerWrites() throws Exception {
        try (Pair pair = Pair.open()) {
            ByteBuffer large = ByteBuffer.wrap(new Noise().next(LARGE));
            Future<Long> written = start(() -> {
                while (large.hasRemaining()) {
                    pair.server().write(large);
                }
                return (long) large.position();
            });
            Future<Long> read = start(() -> drain(pair.server()));
            Thread.sleep(200);
            Noise noise = new Noise();
            for (int i = 0; i < 50; i++) {
                pair.client().write(ByteBuffer.wrap(noise.next(1)));
                Thread.sleep(5);
            }
            pair.client().shutdownOutput();
            long beforeTheEnd = result(read);
            new Noise()
                    .check(ByteBuffer.wrap(
                            pair.client().socket().getInputStream().readNBytes(LARGE)));
            return List.of(beforeTheEnd, result(written));
        }
    }

    private static boolean endsClosed(Future<?> call) throws InterruptedException, TimeoutException {
        try {
            call.get(20, TimeUnit.SECONDS);
            return false;
        } catch (ExecutionException e) {
            return e.getCause() instanceof ClosedChannelException;
        }
    }

    private static FileChannel largeFile() throws IOException {
        Path path = Files.write(Files.createTempFile("verbena", null), new Noise().next(LARGE));
        return FileChannel.open(path, StandardOpenOption.DELETE_ON_CLOSE);
    }

    /// A reader and a writer at each end, from before the connection moves.
    private Object duplex() throws Exception {
        try (Pair pair = Pair.open()) {
            List<Future<Long>> all = new ArrayList<>();
            for (SocketChannel end : List.of(pair.client(), pair.server())) {
                all.add(start(() -> drain(end)));
                all.add(start(() -> pour(end, LARGE)));
            }
            return all.stream().map(Threads::result).toList();
        }
    }

    private Object writeBeforeReading() throws Exception {
        try (Pair pair = Pair.moved()) {
            return result(start(() -> pour(pair.client(), 1 << 20) + drain(pair.server())));
        }
    }

    private Object file() throws Exception {
        try (Pair pair = Pair.moved();
                FileChannel file = largeFile()) {
            Future<Long> read = start(() -> drain(pair.server()));
            long sent = file.transferTo(0, Long.MAX_VALUE, pair.client());
            pair.client().close();
            return List.of(sent, result(read));
        }
    }

    /// More blocked threads than the agent has workers.
    private Object many() throws Exception {
        List<Future<Long>> all = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            Pair pair = Pair.moved();
            all.add(start(() -> pingPong(pair.client(), true)));
            all.add(start(() -> pingPong(pair.server(), false)));
        }
        return all.stream().mapToLong(Threads::result).sum();
    }

    private static long pingPong(SocketChannel channel, boolean first) throws IOException {
        try (channel) {
            Noise sent = new Noise();
            Noise received = new Noise();
            for (int i = first ? 0 : 1; i < (first ? 400 : 401); i++) {
                if (i % 2 == 0) {
                    channel.write(ByteBuffer.wrap(sent.next(100)));
                } else {
                    received.check(
                            ByteBuffer.wrap(channel.socket().getInputStream().readNBytes(100)));
                }
            }
            return received.position();
        }
    }

    static long pour(SocketChannel channel, long total) throws IOException {
        Random random = new Random(total);
        Noise noise = new Noise();
        while (noise.position() < total) {
            int size = (int) Math.min(total - noise.position(), random.nextInt(1 << random.nextInt(20)));
            for (ByteBuffer bytes = ByteBuffer.wrap(noise.next(size)); bytes.hasRemaining(); ) {
                channel.write(bytes);
            }
        }
        channel.shutdownOutput();
        return total;
    }

    static long drain(SocketChannel channel) throws IOException {
        Noise noise = new Noise();
        for (ByteBuffer into = ByteBuffer.allocate(100_000); channel.read(into.clear()) >= 0; ) {
            noise.check(into.flip());
        }
        return noise.position();
    }

    private Future<Long> start(Callable<Long> work) {
        FutureTask<Long> task = new FutureTask<>(work);
        threads.start(task);
        return task;
    }

    private static long result(Future<Long> future) {
        try {
            return future.get(40, TimeUnit.SECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            throw new AssertionError(e);
        }
    }
}
