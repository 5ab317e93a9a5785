package dev.verbena.examples.release;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.mlx5.Gpu;
import dev.verbena.mlx5.GpuMemory;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.Consumer;

/// One end of a read, with 4 bytes on a GPU or on the host. It runs on either build, and obeys lines of its input:
///
/// - `serve TRANSPORT PLACE` prints a port and a key, and serves until its caller has gone.
/// - `call TRANSPORT PLACE PORT KEY` reads, and prints the bytes or the failure.
final class GpuParty extends Outcome {
    private static final byte[] BYTES = {1, 2, 3, 4};

    private Consumer<Endpoint> whenConnected = _ -> {};
    private TransportException failure;

    private GpuParty() {}

    public static void main(String[] arguments) {
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split(" ", -1);
            try (Gpu gpu = words[2].equals("gpu") ? Gpu.open(0) : null;
                    Fabric fabric = Fabric.builder().transports(words[1]).open();
                    Worker worker = fabric.newWorker()) {
                new GpuParty().play(words, worker, gpu == null ? null : gpu.allocate(BYTES.length));
            }
        }
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        super.onConnected(endpoint);
        whenConnected.accept(endpoint);
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {}

    @Override
    public void onCompletion(Endpoint endpoint, Completion completion) {
        failure = completion.failure();
        endpoint.close();
    }

    private void play(String[] words, Worker worker, GpuMemory memory) {
        Region region = memory == null ? worker.fabric().allocate(BYTES.length) : memory.register(worker.fabric());
        if (words[0].equals("serve")) {
            if (memory == null) {
                region.segment().copyFrom(MemorySegment.ofArray(BYTES));
            }
            Listener listener =
                    worker.listen(new InetSocketAddress(Party.LOOPBACK, 0), request -> worker.accept(request, this));
            System.out.println(listener.address().getPort() + " "
                    + HexFormat.of().formatHex(region.share(Access.READ).key()));
            var _ = await(worker);
            return;
        }
        whenConnected = endpoint ->
                endpoint.read(region, 0, endpoint.remote(HexFormat.of().parseHex(words[4])), 0, BYTES.length, 0);
        worker.connect(new InetSocketAddress(Party.LOOPBACK, Integer.parseInt(words[3])), this);
        String ending = await(worker);
        byte[] read = memory == null ? region.segment().toArray(JAVA_BYTE) : memory.read(0, BYTES.length);
        System.out.println((failure == null ? Arrays.toString(read) : failure.kind() + " " + failure.getMessage())
                + "; " + ending);
    }
}
