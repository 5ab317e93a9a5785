package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.agrona.BufferUtil;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/// Aeron IPC, with exclusive publications and no reassembly. It sends with `offer`.
///
/// There is no third core for a driver's thread, so the server runs the driver whenever a window needs moving.
class AeronPeer extends MessagePeer {
    static final int TERM = Integer.getInteger("term", 4 << 20);

    private static final String CHANNEL = "aeron:ipc?term-length=" + TERM + "|mtu=65504|sparse=false";
    private static final int FRAGMENTS_PER_POLL = 256;

    /// Nothing runs between rounds, and nothing may time out for that.
    private static final long PATIENCE = TimeUnit.HOURS.toNanos(1);

    final ExclusivePublication out;
    final Image in;
    long received;

    private final @Nullable AgentInvoker driver;
    private final UnsafeBuffer message;
    private long driverRanAt;
    private final FragmentHandler counter = (buffer, offset, length, header) -> {
        for (int at = 0; at <= length - Long.BYTES; at += CACHE_LINE) {
            sink += buffer.getLong(offset + at);
        }
        received += (header.flags() & FrameDescriptor.END_FRAG_FLAG) == 0 ? 0 : 1;
    };

    /// Writes a message of one word in place, with `tryClaim`.
    private static final class Claiming extends AeronPeer {
        private final BufferClaim claim = new BufferClaim();

        Claiming(boolean client, Mode mode) throws IOException {
            super(client, mode, Long.BYTES);
        }

        @Override
        void send() {
            while (out.tryClaim(Long.BYTES, claim) < 0) {
                runDriver();
            }
            claim.buffer().putLong(claim.offset(), 1);
            claim.commit();
        }
    }

    AeronPeer(boolean client, Mode mode, int size) throws IOException {
        super(client, mode);
        message = new UnsafeBuffer(alignedBuffer(size), 0, size);
        String folder = client
                ? IN.readLine()
                : "/dev/shm/verbena-bench-aeron-" + ProcessHandle.current().pid();
        driver = client ? null : launch(folder);
        tell(folder);
        if (!client) {
            IN.readLine();
        }
        Aeron aeron = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(folder)
                .useConductorAgentInvoker(true)
                .driverAgentInvoker(driver)
                .driverTimeoutMs(TimeUnit.NANOSECONDS.toMillis(PATIENCE))
                .preTouchMappedMemory(true));
        out = aeron.addExclusivePublication(CHANNEL, client ? 1 : 2);
        Subscription subscription = aeron.addSubscription(CHANNEL, client ? 2 : 1);
        while (!subscription.isConnected() || !out.isConnected()) {
            aeron.conductorAgentInvoker().invoke();
            runDriver();
        }
        in = subscription.imageAtIndex(0);
    }

    /// Takes `offer`, `claim`, `block`, or `block-poll`, which reads blocks with `poll`. All but the first send 8
    /// bytes.
    static AeronPeer open(boolean client, String api, Mode mode, int size) throws IOException {
        if (size != Long.BYTES && !api.equals("offer")) {
            throw new IllegalArgumentException(api + " is written for 8-byte messages");
        }
        return switch (api) {
            case "claim" -> new Claiming(client, mode);
            case "block", "block-poll" -> new AeronBlockPeer(client, mode, api.equals("block"));
            default -> new AeronPeer(client, mode, size);
        };
    }

    static ByteBuffer alignedBuffer(int size) {
        return BufferUtil.allocateDirectAligned(size, CACHE_LINE);
    }

    @Override
    void send() {
        while (out.offer(message) < 0) {
            runDriver();
        }
    }

    /// Takes in what has arrived, and returns 0 if nothing has.
    int poll() {
        return in.poll(counter, FRAGMENTS_PER_POLL);
    }

    @Override
    final void receive(long count) {
        for (int idle = 0; received < count; ) {
            idle = poll() == 0 ? idle + 1 : 0;
            if (idle % 4096 == 4095 || (idle == 0 && in.position() - driverRanAt > TERM / 8)) {
                driverRanAt = in.position();
                runDriver();
            }
        }
        received -= count;
    }

    final void runDriver() {
        if (driver != null) {
            driver.invoke();
        }
    }

    private static AgentInvoker launch(String folder) {
        MediaDriver launched = MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(folder)
                .threadingMode(ThreadingMode.INVOKER)
                .clientLivenessTimeoutNs(PATIENCE)
                .publicationUnblockTimeoutNs(2 * PATIENCE)
                .dirDeleteOnShutdown(true));
        Runtime.getRuntime().addShutdownHook(new Thread(launched::close));
        return launched.sharedAgentInvoker();
    }
}
