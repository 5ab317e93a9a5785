package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_RCV_DBR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SND_DBR;

import dev.verbena.cuda.internal.DefaultCudaMemory;
import dev.verbena.cuda.internal.DefaultCudaStream;
import dev.verbena.cuda.internal.HostMapping;
import dev.verbena.cuda.internal.StreamBatch;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.direct.DeferredQueuePair;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.stream.WaitedRing;
import dev.verbena.spi.GpuRange;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Internals;

/// The queues and memory of a [StreamQueuePair], and the addresses at which its stream reaches them.
///
/// One block of host memory has a page for the record and the rings' words, then the two mirrors, and then the two
/// completion rings unless those are on the GPU. Each part is held until the stream has passed its last step, whoever
/// closes it.
final class StreamParts {
    private static final int PAGE = 4096;

    final QueuePair pair;
    final DeferredQueuePair raw;
    final Confined posting;
    final CompletionQueue sendCompletions;
    final CompletionQueue receiveCompletions;
    final WaitedRing sends;
    final WaitedRing receives;
    final StreamBatch batch;
    final long sendRecord;
    final long receiveRecord;
    final long doorbell;

    StreamParts(StreamQueuePair.Builder options, Undo undo) {
        Mlx5Device mlx5 = options.mlx5;
        VerbsDevice device = options.domain.device();
        DefaultCudaStream stream = options.stream;
        stream.lifetime.retain();
        undo.add(stream.lifetime::release);
        // A queue may take up to twice the requests that were asked for, and a ring fills whole pages.
        int entries = Integer.highestOneBit(Math.max(options.size, 32) * 4 - 1);
        long ringSize = (long) entries * WaitedRing.ENTRY_SIZE;

        Umem host = mlx5.allocateUmem(PAGE + (options.onGpu ? 2 : 4) * ringSize);
        hold(host.lifetime, host::close, undo);
        long start = host.segment().address();
        Umem rings = host;
        GpuRange gpu = null;
        if (options.onGpu) {
            DefaultCudaMemory memory = stream.allocate(2 * ringSize);
            memory.lifetime.dependOn(stream.lifetime, () -> {});
            hold(memory.lifetime, memory::close, undo);
            gpu = memory.range();
            rings = mlx5.registerUmem(GpuMemory.of(memory));
            hold(rings.lifetime, rings::close, undo);
        }
        long firstRing = options.onGpu ? 0 : PAGE + 2 * ringSize;
        HostMapping mapping = HostMapping.ofMemory(stream, start, host.size());
        undo.add(mapping::close);
        long toStream = mapping.addressFor(stream, start) - start;

        WaitedRing[] waited = new WaitedRing[2];
        CompletionQueue[] queues = new CompletionQueue[2];
        for (int i = 0; i < 2; i++) {
            long offset = firstRing + i * ringSize;
            long mirror = start + PAGE + i * ringSize;
            long words = start + (i + 1L) * WaitedRing.WORDS_SIZE;
            waited[i] = new WaitedRing(
                    i == 0 ? "send" : "receive",
                    new WaitedRing.Layout(
                            entries, gpu, gpu == null ? start + offset : offset, mirror, words, toStream));
            queues[i] = mlx5.open(
                    device.completionQueue(entries - 1),
                    new Placement().ring(rings, offset).polledAt(mirror));
            hold(Internals.get().handleOf(queues[i]).lifetime(), queues[i]::close, undo);
        }
        sends = waited[0];
        receives = waited[1];
        sendCompletions = queues[0];
        receiveCompletions = queues[1];

        QueuePair.Builder builder = options.domain
                .queuePair(QueuePair.Type.RC, sendCompletions)
                .receiveCompletions(receiveCompletions)
                .sendQueue(options.size, options.buffers)
                .receiveQueue(options.size, options.buffers);
        pair = new Placement()
                .record(host, 0)
                .open(
                        device,
                        supplies -> Internals.get()
                                .open(builder, shape -> new DeferredQueuePair(Devx.of(device), shape, supplies)),
                        QueuePair::close);
        posting = Internals.get().postingOf(pair, options.domain);
        hold(posting.lifetime, pair::close, undo);
        raw = (DeferredQueuePair) Internals.get().rawOf(pair);
        sendRecord = start + toStream + MLX5_SND_DBR * Integer.BYTES;
        receiveRecord = start + toStream + MLX5_RCV_DBR * Integer.BYTES;
        HostMapping register = HostMapping.ofRegister(stream, raw.rings().doorbellAddress());
        undo.add(register::close);
        doorbell = register.addressFor(stream, raw.rings().doorbellAddress());
        batch = new StreamBatch(stream);
        undo.add(batch::close);
    }

    private static void hold(Lifetime part, Runnable close, Undo undo) {
        part.retain();
        undo.add(() -> {
            close.run();
            part.release();
        });
    }
}
