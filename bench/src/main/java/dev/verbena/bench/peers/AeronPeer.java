package dev.verbena.bench.peers;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/// Aeron IPC, with exclusive publications and no reassembly.
///
/// There is no third core for a driver's thread, so the server runs the driver whenever a window needs moving.
final class AeronPeer extends MessagePeer {
    private static final int TERM = 4 << 20;
    private static final String CHANNEL = "aeron:ipc?term-length=" + TERM + "|mtu=65504|sparse=false";

    /// Nothing runs between rounds, and nothing may time out for that.
    private static final long PATIENCE = TimeUnit.HOURS.toNanos(1);

    private final @Nullable AgentInvoker driver;
    private final ExclusivePublication out;
    private final Image in;
    private final UnsafeBuffer message;
    private long received;
    private long driverRanAt;
    private final FragmentHandler counter = (buffer, offset, length, header) -> {
        for (int at = 0; at <= length - Long.BYTES; at += CACHE_LINE) {
            sink += buffer.getLong(offset + at);
        }
        received += (header.flags() & FrameDescriptor.END_FRAG_FLAG) == 0 ? 0 : 1;
    };

    AeronPeer(boolean client, String mode, int size) throws IOException {
        super(client, mode);
        message = new UnsafeBuffer(ByteBuffer.allocateDirect(size));
        String folder = client
                ? IN.readLine()
                : "/dev/shm/verbena-bench-aeron-" + ProcessHandle.current().pid();
        driver = client ? null : launch(folder);
        System.out.println(folder);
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

    @Override
    void send() {
        while (out.offer(message) < 0) {
            runDriver();
        }
    }

    @Override
    void receive(long count) {
        for (int idle = 0; received < count; ) {
            idle = in.poll(counter, 256) == 0 ? idle + 1 : 0;
            if (idle % 4096 == 4095 || in.position() - driverRanAt > TERM / 8) {
                driverRanAt = in.position();
                runDriver();
            }
        }
        received -= count;
    }

    private void runDriver() {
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
