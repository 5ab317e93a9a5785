package dev.verbena.bench.peers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/// Echoes on four connections, each end of which has an event loop of its own. All eight loops share two cores.
final class NettyBusyPeer extends JavaPeer {
    private static final int LOOPS = 4;

    private final boolean client;
    private final List<Caller> callers = new ArrayList<>();

    /// The callers draw on one count, so that all of them are busy until the round ends.
    private final AtomicLong unsent = new AtomicLong();

    private final Semaphore finished = new Semaphore(0);

    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var _ = context.writeAndFlush(message, context.voidPromise());
        }
    }

    private final class Caller extends ChannelInboundHandlerAdapter {
        private final ByteBuf payload;
        private final Channel channel;
        private int awaited;

        Caller(NettyTransport transport, int port, int size) {
            payload = ByteBufAllocator.DEFAULT.directBuffer(size).writeZero(size);
            channel = transport.connect(port, this);
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            awaited -= ((ByteBuf) message).readableBytes();
            ((ByteBuf) message).release();
            if (awaited == 0) {
                call();
            }
        }

        void call() {
            if (unsent.getAndDecrement() > 0) {
                awaited = payload.readableBytes();
                var _ = channel.writeAndFlush(payload.retainedDuplicate(), channel.voidPromise());
            } else {
                finished.release();
            }
        }
    }

    NettyBusyPeer(boolean client, String name, int size) throws IOException {
        this.client = client;
        NettyTransport transport = NettyTransport.named(name, LOOPS);
        if (client) {
            int port = Integer.parseInt(IN.readLine());
            tell("");
            while (callers.size() < LOOPS) {
                callers.add(new Caller(transport, port, size));
            }
        } else {
            tell(transport.listen(Echo::new));
            IN.readLine();
        }
    }

    @Override
    boolean isPassive() {
        return !client;
    }

    @Override
    void run(long operations) {
        unsent.set(operations);
        callers.forEach(caller -> caller.channel.eventLoop().execute(caller::call));
        finished.acquireUninterruptibly(callers.size());
    }
}
