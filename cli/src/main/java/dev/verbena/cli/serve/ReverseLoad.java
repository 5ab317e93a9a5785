package dev.verbena.cli.serve;

import dev.verbena.Endpoint;
import dev.verbena.RemoteRegion;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Load;
import dev.verbena.cli.Op;
import dev.verbena.cli.Packet;
import dev.verbena.cli.TestMemory;
import dev.verbena.cuda.CudaDevice;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The server's own operations, in a measurement that goes both ways.
record ReverseLoad(
        Load load, int depth, TestMemory memory, @Nullable RemoteRegion remote) {
    /// @param rest `depth, seed, key`
    static ReverseLoad prepare(
            Endpoint endpoint, @Nullable CudaDevice gpu, String name, long size, Packet.Reader rest) {
        Op op = Stream.of(Op.values())
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(Packet::malformed);
        long depth = rest.number();
        long seed = rest.number();
        RemoteRegion remote = op == Op.SEND ? null : endpoint.remote(rest.bytes());
        boolean fits = (remote == null || remote.size() >= size) && (!op.isAtomic() || size == Long.BYTES);
        if (depth < 1 || depth > Load.DEEPEST || !fits || (gpu != null && op != Op.READ && op != Op.WRITE)) {
            throw Packet.malformed();
        }
        TestMemory memory = TestMemory.allocate(endpoint.worker().fabric(), gpu, size);
        try {
            return new ReverseLoad(new Load(endpoint, op, size, memory, seed, remote), (int) depth, memory, remote);
        } catch (Failure e) {
            memory.close();
            throw e;
        }
    }

    void close() {
        if (remote != null) {
            remote.close();
        }
        memory.close();
    }
}
