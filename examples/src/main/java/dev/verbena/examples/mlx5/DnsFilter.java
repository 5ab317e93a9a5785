package dev.verbena.examples.mlx5;

import static dev.verbena.mlx5.FlowAction.count;
import static dev.verbena.mlx5.FlowAction.drop;
import static dev.verbena.mlx5.FlowAction.toQueue;

import dev.verbena.mlx5.FlowCounter;
import dev.verbena.mlx5.FlowDomain;
import dev.verbena.mlx5.FlowField;
import dev.verbena.mlx5.FlowMatch;
import dev.verbena.mlx5.FlowTable;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.time.Duration;

/// Has the adapter count and drop UDP to port 53, and deliver every other frame to one queue.
///
/// Takes a device, and how many frames to receive before it ends. It needs `CAP_NET_RAW`, and while it runs the
/// host's own network stack gets no frames from that port.
public final class DnsFilter {
    private static final int SLOTS = 32;
    private static final int SLOT_SIZE = 9216;

    private DnsFilter() {}

    /// The rules last until the device or the queue is closed.
    static FlowCounter steer(VerbsDevice device, QueuePair queue) {
        Mlx5Device mlx5 = Mlx5Device.of(device);
        FlowTable root = mlx5.openFlowDomain(FlowDomain.Type.RECEIVE).openTable(0);
        FlowCounter dropped = mlx5.openFlowCounter();
        FlowMatch dns = FlowMatch.any().with(FlowField.UDP_DESTINATION_PORT, 53);
        root.openMatcher(0, dns).addRule(dns, count(dropped), drop());
        root.openMatcher(1, FlowMatch.any()).addRule(FlowMatch.any(), toQueue(queue));
        return dropped;
    }

    public static void main(String[] arguments) {
        if (arguments.length != 2 || !arguments[1].matches("\\d{1,9}")) {
            System.err.println("usage: DnsFilter DEVICE FRAMES");
            System.exit(2);
        }
        try (VerbsDevice device = Verbs.open(arguments[0])) {
            ProtectionDomain domain = device.openProtectionDomain();
            MemoryRegion slots = domain.allocate(SLOTS * SLOT_SIZE, MemoryAccess.LOCAL_WRITE);
            CompletionQueue completions = device.completionQueue(SLOTS)
                    .channel(device.openCompletionChannel())
                    .open();
            QueuePair queue =
                    domain.queuePair(QueuePair.Type.RAW_PACKET, completions).open();
            queue.modify(QueuePairAttributes.to(State.INIT).port(1));
            queue.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE));
            for (int slot = 0; slot < SLOTS; slot++) {
                offer(queue, slots, slot);
            }
            FlowCounter dropped = steer(device, queue);
            System.out.println("filtering");

            for (int left = Integer.parseInt(arguments[1]); left > 0; ) {
                left -= completions.await(Duration.ofSeconds(1), frame -> {
                    frame.requireSuccess();
                    System.out.println("received " + frame.length() + " bytes");
                    offer(queue, slots, frame.token());
                });
            }
            FlowCounter.Totals totals = dropped.read();
            System.out.println("dropped " + totals.frames() + " frames of " + totals.bytes() + " bytes in all");
        }
    }

    private static void offer(QueuePair queue, MemoryRegion slots, long slot) {
        queue.receives()
                .receive(slot)
                .buffer(slots, slot * SLOT_SIZE, SLOT_SIZE)
                .post();
    }
}
