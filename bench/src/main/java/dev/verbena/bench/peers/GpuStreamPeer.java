package dev.verbena.bench.peers;

import dev.verbena.bench.Loopback;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaStream;
import dev.verbena.mlx5.Mlx5;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.mlx5.StreamQueuePair;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.io.IOException;

/// Posts a write, and queues its doorbell and its wait on a stream, as `cuda_peer.c` does. The server has nothing to
/// do.
final class GpuStreamPeer extends JavaPeer {
    /// A burst fits the driver's queue, so that queuing never blocks.
    private static final int BURST = 64;

    private final boolean client;
    private final CudaStream stream = Cuda.open(0).newStream();
    private final StreamQueuePair pair;
    private final PreparedRequest write;

    GpuStreamPeer(boolean client, int size) throws IOException {
        this.client = client;
        VerbsDevice device = Mlx5.open("mlx5_0");
        ProtectionDomain domain = device.openProtectionDomain();
        MemoryRegion memory = domain.allocate(2L * size, MemoryAccess.REMOTE_WRITE);
        pair = Mlx5Device.of(device)
                .queuePairOn(stream, domain)
                .size(2 * BURST, 1)
                .open();
        Loopback.connect(pair.queuePair(), device);
        write = pair.queuePair()
                .sends()
                .write(0, memory.remote(), size)
                .buffer(memory, 0, size)
                .prepare();
        tell("");
        IN.readLine();
    }

    @Override
    void run(long operations) {
        for (long left = client ? operations : 0; left > 0; left -= BURST) {
            int burst = (int) Math.min(left, BURST);
            queue(burst);
            long start = System.nanoTime();
            stream.synchronize();
            for (int completed = 0; completed < burst; ) {
                completed += pair.poll(WorkCompletion::requireSuccess);
            }
            untimedNanos += System.nanoTime() - start;
        }
    }

    private void queue(int count) {
        for (int token = 0; token < count; token++) {
            if (!write.post(token)) {
                throw new IllegalStateException("the queue is full");
            }
            pair.ringSends().awaitSends(1).submit();
        }
    }
}
