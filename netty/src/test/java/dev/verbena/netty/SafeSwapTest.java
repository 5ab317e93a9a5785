package dev.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Network;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.netty.util.concurrent.AutoScalingEventExecutorChooserFactory;
import java.io.ByteArrayOutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// What a program counts on when it runs on NIO, and must still find here.
@ExtendWith(LeakCheck.class)
class SafeSwapTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final List<Channel> opened = new ArrayList<>();
    private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();

    @ChannelHandler.Sharable
    private static class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var _ = context.writeAndFlush(message);
        }
    }

    /// Prints what clients of a wildcard server, and of a host without a route, are told. It needs a namespace.
    static final class Dialer {
        public static void main(String[] arguments) throws InterruptedException {
            for (String transport : List.of("tcp", Bootstraps.PLAIN)) {
                Channel server = Bootstraps.server(transport)
                        .childHandler(new Echo())
                        .bind(0)
                        .sync()
                        .channel();
                int port = ((InetSocketAddress) server.localAddress()).getPort();
                for (String host : List.of("127.0.0.1", "::1", "192.0.2.9", "198.51.100.9")) {
                    Throwable failure = Bootstraps.client(transport)
                            .handler(new Echo())
                            .connect(host, port)
                            .await()
                            .cause();
                    System.err.println(
                            failure == null
                                    ? "connected"
                                    : failure instanceof NoRouteToHostException
                                            ? "no route"
                                            : failure instanceof SocketException ? "unreachable" : failure);
                }
            }
        }
    }

    @AfterEach
    void close() {
        opened.forEach(channel -> channel.close().syncUninterruptibly());
    }

    @ParameterizedTest
    @Tag("slow")
    @ValueSource(booleans = {true, false})
    void aWildcardTakesBothFamiliesAndFailuresHaveNiosTypes(boolean nativeAccess) {
        Jvm jvm = nativeAccess ? new Jvm() : new Jvm().denyingNativeAccess();
        try (Network network = new Network()) {
            Child.run(network.inside(List.of("ip", "route", "add", "unreachable", "192.0.2.0/24")))
                    .successfully();

            Child.Result result = Child.run(network.inside(jvm.quickStart().command(Dialer.class)));

            // Netty's log has the standard output.
            assertThat(result.err())
                    .isEqualTo("connected\nconnected\nno route\nunreachable\n"
                            .repeat(2)
                            .strip());
        }
    }

    @ParameterizedTest
    @Tag("slow")
    @ValueSource(strings = {"tcp", Bootstraps.PLAIN})
    void optionsReachTheKernelAtBothEnds(String transport) throws InterruptedException {
        Channel server = listen(Bootstraps.server(transport)
                .option(ChannelOption.SO_BACKLOG, 77)
                .childOption(ChannelOption.SO_SNDBUF, 30_000));
        Channel client = connect(
                Bootstraps.client(transport)
                        .option(ChannelOption.SO_RCVBUF, 20_000)
                        .option(ChannelOption.IP_TOS, 0x28)
                        .option(ChannelOption.SO_KEEPALIVE, true)
                        .option(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), 300),
                server);

        assertThat(kernelsView("-l", server)).containsPattern("LISTEN +0 +77 ");
        assertThat(kernelsView("-mo", client)).contains("rb40000", "tos:0x28");
        assertThat(kernelsView("-m", accepted.take())).contains("tb60000");
        assertThat(client.config().getOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE)))
                .isEqualTo(300);
        client.config().setOption(ChannelOption.SO_SNDBUF, 25_000);
        assertThat(kernelsView("-m", client)).contains("tb50000");
        assertThat(client.config().getOptions()).containsEntry(ChannelOption.SO_SNDBUF, 25_000);
    }

    @Test
    void aClientBindsAtOnceAndAnUnresolvedAddressIsRefused() {
        Channel first = keep(Bootstraps.client("shm").handler(new Echo()).bind(ANY_PORT));

        assertThat(((InetSocketAddress) first.localAddress()).getPort()).isPositive();
        assertThatThrownBy(
                        () -> keep(Bootstraps.client("shm").handler(new Echo()).bind(first.localAddress())))
                .isInstanceOf(BindException.class);
        assertThat(first.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 1))
                        .awaitUninterruptibly()
                        .cause())
                .isInstanceOf(UnresolvedAddressException.class);
    }

    @Test
    void nettysResolverWorksOnTheSameLoop() {
        Bootstrap bootstrap = Bootstraps.client("shm");
        Channel names = keep(new Bootstrap()
                .group(bootstrap.config().group())
                .channel(NioDatagramChannel.class)
                .handler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new DatagramDnsQueryDecoder(), new DatagramDnsResponseEncoder(), new Names());
                    }
                })
                .bind(ANY_PORT));
        int port = ((InetSocketAddress) listen(Bootstraps.server("shm")).localAddress()).getPort();

        try (var resolver = new DnsAddressResolverGroup(new DnsNameResolverBuilder()
                .datagramChannelType(NioDatagramChannel.class)
                .localAddress(ANY_PORT)
                .searchDomains(List.of())
                .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                .nameServerProvider(
                        new SingletonDnsServerAddressStreamProvider((InetSocketAddress) names.localAddress())))) {
            Channel client =
                    keep(bootstrap.resolver(resolver).handler(new Echo()).connect("service.test", port));

            assertThat(((VerbenaSocketChannel) client).transport()).isEqualTo("shm");
        }
    }

    @Test
    @Tag("slow")
    void anAutoScalingGroupShrinksWhenIdleAndGrowsUnderReads() throws InterruptedException {
        var chooser = new AutoScalingEventExecutorChooserFactory(1, 2, 100, TimeUnit.MILLISECONDS, 0.1, 0.4, 1, 1, 1);
        var group = new MultiThreadIoEventLoopGroup(2, (Executor) null, chooser, VerbenaIoHandler.newFactory());
        try {
            await(() -> group.activeExecutorCount() == 1);
            Channel server = keep(new ServerBootstrap()
                    .group(group)
                    .channel(VerbenaServerSocketChannel.class)
                    .childHandler(new Echo() {
                        @Override
                        public void channelRead(ChannelHandlerContext context, Object message) {
                            LockSupport.parkNanos(20_000_000);
                            super.channelRead(context, message);
                        }
                    })
                    .bind(ANY_PORT));

            connect(Bootstraps.client("shm"), server)
                    .writeAndFlush(Unpooled.wrappedBuffer(new byte[1]))
                    .sync();

            // The second loop gets no channel, so its thread ends, and another starts.
            for (int active : new int[] {2, 1, 2}) {
                await(() -> group.activeExecutorCount() == active);
            }
        } finally {
            close();
            opened.clear();
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    @Test
    void aPlainChannelMovesInMidStreamAndKeepsEveryByte() throws Exception {
        Random random = new Random(17);
        BlockingQueue<byte[]> echoes = new LinkedBlockingQueue<>();
        Channel server = listen(Bootstraps.server(Bootstraps.PLAIN));
        for (int i = 0; i < 10; i++) {
            var client = (VerbenaSocketChannel) keep(Bootstraps.client(Bootstraps.PLAIN)
                    .handler(new SimpleChannelInboundHandler<ByteBuf>() {
                        @Override
                        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                            echoes.add(ByteBufUtil.getBytes(bytes));
                        }
                    })
                    .connect(server.localAddress()));
            assertThat(client.transport()).isEqualTo("plain");
            while (client.counters() == null || client.counters().bytesReceived() < 200_000) {
                byte[] sent = new byte[1 + random.nextInt(1 << random.nextInt(20))];
                random.nextBytes(sent);
                int cut = random.nextInt(sent.length);
                var _ = client.write(Unpooled.wrappedBuffer(sent, 0, cut));
                var _ = client.writeAndFlush(client.alloc().directBuffer().writeBytes(sent, cut, sent.length - cut));
                ByteArrayOutputStream back = new ByteArrayOutputStream();
                while (back.size() < sent.length) {
                    back.writeBytes(echoes.take());
                }
                assertThat(Arrays.mismatch(back.toByteArray(), sent)).isEqualTo(-1);
            }
            assertThat(client.transport()).isEqualTo("shm");
        }
    }

    @Test
    void theSmallMessageThatStraddlesTheMoveIsReadWhole() throws Exception {
        BlockingQueue<Integer> sizes = new LinkedBlockingQueue<>();
        Channel server = listen(Bootstraps.server(Bootstraps.PLAIN));
        for (int i = 0; i < 20; i++) {
            var client = (VerbenaSocketChannel) keep(Bootstraps.client(Bootstraps.PLAIN)
                    .handler(new SimpleChannelInboundHandler<ByteBuf>() {
                        @Override
                        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                            sizes.add(bytes.readableBytes());
                        }
                    })
                    .connect(server.localAddress()));
            while (client.counters() == null || client.counters().bytesReceived() < 100) {
                var _ = client.writeAndFlush(Unpooled.wrappedBuffer(new byte[8]));
                assertThat(sizes.take()).isEqualTo(8);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPlainPeerGetsEveryByteOfWritesThatItsSocketTakesInParts(boolean direct) throws Exception {
        byte[] sent = new byte[4 << 20];
        new Random(18).nextBytes(sent);
        Channel server = listen(Bootstraps.server(Bootstraps.PLAIN).childOption(ChannelOption.SO_SNDBUF, 50_000));
        try (SocketChannel peer = SocketChannel.open(server.localAddress())) {
            Channel child = accepted.take();
            for (int from = 0; from < sent.length; from += 1 << 19) {
                ByteBuf part = direct ? child.alloc().directBuffer() : Unpooled.buffer();
                var _ = child.write(part.writeBytes(sent, from, 1 << 19));
            }
            var _ = child.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);

            assertThat(Arrays.mismatch(peer.socket().getInputStream().readAllBytes(), sent))
                    .isEqualTo(-1);
        }
    }

    /// Answers every question with the loopback address.
    private static final class Names extends SimpleChannelInboundHandler<DatagramDnsQuery> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramDnsQuery query) {
            DnsQuestion question = query.recordAt(DnsSection.QUESTION);
            ByteBuf address = Unpooled.wrappedBuffer(new byte[] {127, 0, 0, 1});
            var _ = context.writeAndFlush(new DatagramDnsResponse(query.recipient(), query.sender(), query.id())
                    .addRecord(DnsSection.QUESTION, question)
                    .addRecord(
                            DnsSection.ANSWER, new DefaultDnsRawRecord(question.name(), DnsRecordType.A, 60, address)));
        }
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(20);
        }
    }

    private static String kernelsView(String flags, Channel channel) {
        int port = ((InetSocketAddress) channel.localAddress()).getPort();
        return Child.run(List.of("ss", "-Htn", "--tos", flags, "sport = :" + port))
                .successfully();
    }

    private Channel listen(ServerBootstrap bootstrap) {
        return keep(bootstrap
                .childHandler(new Echo() {
                    @Override
                    public void channelActive(ChannelHandlerContext context) {
                        accepted.add(context.channel());
                    }
                })
                .bind(ANY_PORT));
    }

    private Channel connect(Bootstrap bootstrap, Channel server) {
        return keep(bootstrap.handler(new Echo()).connect(server.localAddress()));
    }

    private Channel keep(ChannelFuture opening) {
        opened.add(opening.syncUninterruptibly().channel());
        return opened.getLast();
    }
}
