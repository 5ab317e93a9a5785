package dev.verbena.bench.peers;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.bench.harness.Mode;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaMemory;
import java.io.IOException;

/// Copies between a GPU and a region of host memory. The server has nothing to do.
final class GpuCopyPeer extends JavaPeer {
    private final boolean client;
    private final boolean writing;
    private final Region host;
    private final CudaMemory gpu;

    GpuCopyPeer(boolean client, Mode mode, int size) throws IOException {
        this.client = client;
        writing = mode == Mode.WRITE;
        host = Fabric.builder().transports("shm").open().allocate(size);
        host.segment().fill((byte) 1);
        gpu = Cuda.open(0).allocate(size);
        tell("");
        IN.readLine();
    }

    @Override
    void run(long operations) {
        for (long i = 0; client && i < operations; i++) {
            if (writing) {
                gpu.write(0, host, 0, host.size());
            } else {
                gpu.read(0, host, 0, host.size());
            }
        }
    }
}
