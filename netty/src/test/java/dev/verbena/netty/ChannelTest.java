package dev.verbena.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.lab.Lab;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// What Netty's suite does not cover, or covers only with a plain socket at one end.
@ExtendWith(LeakCheck.class)
class ChannelTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final Recorder server = new Recorder();
    private final Recorder client = new Recorder();
    private final List<Channel> opened = new ArrayList<>();

    /// Keeps a channel's bytes, and its other events in order.
    @ChannelHandler.Sharable
    private static final class Recorder extends ChannelInboundHandlerAdapter {
        final CompletableFuture<VerbenaSocketChannel> channel = new CompletableFuture<>();
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        final BlockingQueue<Object> events = new LinkedBlockingQueue<>();

        @Override
        public void channelActive(ChannelHandlerContext context) {
            channel.complete((VerbenaSocketChannel) context.channel());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            bytes.writeBytes(ByteBufUtil.getBytes((ByteBuf) message));
            ((ByteBuf) message).release();
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            events.add(event);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            events.add(cause);
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            events.add("inactive");
        }
    }

    @AfterEach
    void close() {
        opened.forEach(channel -> channel.close().syncUninterruptibly());
    }

    private SocketAddress listen(ServerBootstrap bootstrap) {
        opened.add(bootstrap
                .childHandler(server)
                .bind(ANY_PORT)
                .syncUninterruptibly()
                .channel());
        return opened.getLast().localAddress();
    }

    private ChannelFuture dial(Bootstrap bootstrap, SocketAddress address) {
        ChannelFuture connecting = bootstrap.handler(client).connect(address);
        opened.add(connecting.channel());
        return connecting;
    }

    private VerbenaSocketChannel connect(Bootstrap bootstrap, ServerBootstrap other) {
        return (VerbenaSocketChannel)
                dial(bootstrap, listen(other)).syncUninterruptibly().channel();
    }

    private static ByteBuf text(String text) {
        return Unpooled.copiedBuffer(text, UTF_8);
    }

    /// Writes until the peer's window, and then the high water mark, is reached. Returns the last write.
    private static ChannelFuture fill(Channel channel) {
        ChannelFuture last;
        do {
            last = channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[100_000]));
        } while (last.awaitUninterruptibly(300));
        assertThat(channel.isWritable()).isFalse();
        return last;
    }

    @Test
    void theLeakCheckSeesALeak() {
        Runnable leak = () -> ByteBufAllocator.DEFAULT.directBuffer(8).writeByte(1);
        leak.run();
        assertThat(LeakCheck.collect()).isNotEmpty();
    }

    @Test
    void aChannelTakesTheBestTransportOrTheNamedOneAndSaysWhich() {
        assertThat(Verbena.isAvailable()).isTrue();
        SocketAddress address = listen(Bootstraps.server(""));
        var best = (VerbenaSocketChannel)
                dial(Bootstraps.client(""), address).syncUninterruptibly().channel();
        var named = (VerbenaSocketChannel)
                dial(Bootstraps.client("TCP"), address).syncUninterruptibly().channel();

        assertThat(best.transport()).isEqualTo("shm");
        assertThat(best.passedOver()).containsKey("tcp");
        assertThat(named.transport()).isEqualTo("tcp");
        assertThat(named.counters().messagesSent()).isOne();
        assertThat(dial(Bootstraps.client("ofi:tcp"), address)
                        .awaitUninterruptibly()
                        .cause())
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("name it there too");
        assertThat(dial(Bootstraps.client("pigeon"), address)
                        .awaitUninterruptibly()
                        .cause())
                .hasMessageContaining("no transport named 'pigeon'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void writesOfAnyShapeArriveInOrderBeforeTheClose(String transport) throws InterruptedException {
        Channel channel = connect(Bootstraps.client(transport), Bootstraps.server(transport));
        Random random = new Random(7);
        var sent = new ByteArrayOutputStream();
        for (int i = 0; i < 400; i++) {
            ByteBuf[] parts = new ByteBuf[1 + random.nextInt(2) * random.nextInt(5)];
            for (int part = 0; part < parts.length; part++) {
                byte[] bytes = new byte[random.nextInt(1 << random.nextInt(19))];
                random.nextBytes(bytes);
                sent.writeBytes(bytes);
                parts[part] = (random.nextBoolean()
                                ? channel.alloc().directBuffer()
                                : channel.alloc().heapBuffer())
                        .writeBytes(bytes);
            }
            var _ = channel.write(
                    parts.length == 1
                            ? parts[0]
                            : channel.alloc().compositeBuffer().addComponents(true, parts));
            if (random.nextInt(8) == 0) {
                channel.flush();
            }
        }
        var _ = channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);

        assertThat(server.events.take()).isEqualTo("inactive");
        assertThat(Arrays.mismatch(server.bytes.toByteArray(), sent.toByteArray()))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aReaderThatStopsHoldsItsWriterBack(String transport) {
        Channel channel = connect(
                Bootstraps.client(transport), Bootstraps.server(transport).childOption(ChannelOption.AUTO_READ, false));
        ChannelFuture stuck = fill(channel);
        assertThat(server.bytes.size()).isZero();

        server.channel.join().config().setAutoRead(true);
        assertThat(stuck.awaitUninterruptibly().cause()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aStuckWriteFailsWhenThePeerClosesEvenIfNeitherEndReads(String transport) {
        Channel channel = connect(
                Bootstraps.client(transport).option(ChannelOption.AUTO_READ, false),
                Bootstraps.server(transport).childOption(ChannelOption.AUTO_READ, false));
        var _ = fill(server.channel.join());
        ChannelFuture stuck = fill(channel);

        server.channel.join().close().syncUninterruptibly();
        assertThat(stuck.awaitUninterruptibly().cause())
                .isInstanceOf(IOException.class)
                .hasMessageContaining("Broken pipe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aHalfClosedChannelStillReads(String transport) throws InterruptedException {
        VerbenaSocketChannel channel = connect(
                Bootstraps.client(transport),
                Bootstraps.server(transport).childOption(ChannelOption.ALLOW_HALF_CLOSURE, true));
        var _ = channel.writeAndFlush(text("question"));
        channel.shutdownOutput().sync();
        assertThat(server.events.take()).isSameAs(ChannelInputShutdownEvent.INSTANCE);
        assertThat(server.bytes.toString(UTF_8)).isEqualTo("question");
        assertThat(channel.isOutputShutdown()).isTrue();
        assertThat(channel.isInputShutdown()).isFalse();
        assertThat(channel.writeAndFlush(text("more")).await().cause()).isInstanceOf(ClosedChannelException.class);

        var _ = server.channel.join().writeAndFlush(text("answer")).addListener(ChannelFutureListener.CLOSE);
        channel.closeFuture().sync();
        assertThat(client.bytes.toString(UTF_8)).isEqualTo("answer");
    }

    @Test
    void aGracefulShutdownDeliversWhatWasWrittenAndAnIdleLoopSleeps() throws InterruptedException {
        var config = new VerbenaIoHandlerConfig().setSpinTime(Duration.ofMillis(1));
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, VerbenaIoHandler.newFactory(config));
        Channel channel = new Bootstrap()
                .group(group)
                .channel(VerbenaSocketChannel.class)
                .handler(client)
                .connect(listen(Bootstraps.server("")))
                .sync()
                .channel();
        long thread =
                group.submit(() -> Thread.currentThread().threadId()).sync().getNow();
        long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
        Thread.sleep(500);
        assertThat(ManagementFactory.getThreadMXBean().getThreadCpuTime(thread) - before)
                .isLessThan(250_000_000);

        channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20])).sync();
        group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        assertThat(server.events.take()).isEqualTo("inactive");
        assertThat(server.bytes.size()).isEqualTo(1 << 20);
    }

    @Test
    void aChannelCannotMoveToAnotherEventLoop() throws InterruptedException {
        Channel channel = connect(Bootstraps.client(""), Bootstraps.server(""));
        EventLoop first = channel.eventLoop();
        EventLoop other = Stream.generate(first.parent()::next)
                .filter(loop -> !loop.equals(first))
                .findFirst()
                .orElseThrow();
        channel.deregister().sync();
        assertThat(other.register(channel).await().cause()).hasMessageContaining("cannot move");
        assertThat(server.events.take()).isEqualTo("inactive");
    }

    @Test
    void aRefusedSilentOrCancelledConnectEndsAsOnASocket() throws Exception {
        assertThat(dial(Bootstraps.client(""), new InetSocketAddress(ANY_PORT.getAddress(), Lab.freePort()))
                        .await()
                        .cause())
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("Connection refused");
        try (ServerSocket silent = new ServerSocket(0, 5, ANY_PORT.getAddress())) {
            Bootstrap impatient = Bootstraps.client("").option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 200);
            assertThat(dial(impatient, silent.getLocalSocketAddress()).await().cause())
                    .isInstanceOf(ConnectTimeoutException.class)
                    .hasMessageContainingAll("after 200 ms", "check that it is a Verbena listener");

            ChannelFuture cancelled = dial(Bootstraps.client(""), silent.getLocalSocketAddress());
            assertThat(cancelled.await(100)).isFalse();
            assertThat(cancelled.cancel(false)).isTrue();
            assertThat(cancelled.channel().closeFuture().await(5000)).isTrue();
        }
    }

    @Test
    void aPlainServerThatWaitsForALineIsFoundOutAtOnce() throws Exception {
        try (ServerSocket plain = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
            ChannelFuture connecting = dial(Bootstraps.client(""), plain.getLocalSocketAddress());
            try (Socket accepted = plain.accept()) {
                var lines = new BufferedReader(new InputStreamReader(accepted.getInputStream(), US_ASCII));
                assertThat(lines.lines().anyMatch(String::isEmpty)).isTrue();
                accepted.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(US_ASCII));
                assertThat(connecting.await().cause())
                        .isInstanceOf(ConnectException.class)
                        .hasMessageContaining("does not speak Verbena's protocol");
            }
        }
    }

    @Test
    void aPlainClientIsToldWhyAndNeverReachesThePipeline() throws IOException {
        SocketAddress address = listen(Bootstraps.server(""));
        try (Socket plain = new Socket()) {
            plain.connect(address);
            plain.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII));
            assertThat(plain.getInputStream().readAllBytes()).asString(US_ASCII).contains("does not speak Verbena's");
        }
        assertThat(server.channel).isNotDone();
        assertThat(dial(Bootstraps.client(""), address).awaitUninterruptibly().cause())
                .isNull();
    }

    @Test
    void aVerbenaPeerThatIsNotNettyIsExplained() throws InterruptedException {
        var address = (InetSocketAddress) listen(Bootstraps.server(""));
        try (Fabric fabric = Fabric.open()) {
            Worker worker = fabric.newWorker();
            Endpoint endpoint = worker.connect(address, (_, _) -> {});
            while (!endpoint.send(MemorySegment.ofArray(new byte[9]))) {
                worker.await(Duration.ofMillis(10));
            }
        }
        assertThat((Throwable) server.events.take()).hasMessageContaining("not a byte stream");
    }

    @Test
    void aServerThatDoesNotReadKeepsItsBacklogAndRefusesTheRest() throws InterruptedException {
        SocketAddress address = listen(
                Bootstraps.server("").option(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_BACKLOG, 1));
        ChannelFuture first = dial(Bootstraps.client(""), address);
        assertThat(first.await(300)).isFalse();
        assertThat(dial(Bootstraps.client(""), address).await().cause()).hasMessageContaining("backlog is full");

        opened.getFirst().config().setAutoRead(true);
        assertThat(first.await().cause()).isNull();
        assertThat(Bootstraps.server("")
                        .childHandler(server)
                        .bind(address)
                        .await()
                        .cause())
                .isInstanceOf(BindException.class);
    }
}
