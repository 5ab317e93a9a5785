package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Ifc.general_obj_out_cmd_hdr;
import dev.verbena.mlx5.Ifc.query_hca_cap_out;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_async_cmd_hdr;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_cmd_comp;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/// Runs queries of DEVX objects without waiting for each. Thread-safe. It closes with its device.
@SuppressWarnings("exports")
public final class QueryChannel extends Waitable {
    /// A finished query. If the firmware refused it, its reply begins with the status and the syndrome. The reply is
    /// the caller's own.
    public record Answer(long token, Mailbox reply) {
        /// Returns the firmware's status, which is 0 for success.
        public int status() {
            return (int) reply.get(query_hca_cap_out.status);
        }
    }

    private record Pending(long token, int replySize) {}

    private static final int LARGEST_REPLY = 0xFFFF;

    /// By a number of our own, since tokens may repeat and an answer does not say how long it is.
    private final Map<Long, Pending> pending = new ConcurrentHashMap<>();

    private final AtomicLong started = new AtomicLong();

    QueryChannel(VerbsDevice device, long channel) {
        super(
                device,
                "query channel",
                channel,
                mlx5dv_devx_cmd_comp.fd.getInt(channel),
                () -> Mlx5dv.mlx5dv_devx_destroy_cmd_comp.call(channel));
    }

    /// Starts a query, whose answer comes from [#await].
    public void query(DevxObject object, Mailbox command, int replySize, long token) {
        Calls.inRange("a reply's size", replySize, general_obj_out_cmd_hdr.SIZE, LARGEST_REPLY);
        Internals.Handle target = Handles.of(device, object);
        long number = started.incrementAndGet();
        try (Scratch scratch = new Scratch();
                Undo undo = new Undo()) {
            pending.put(number, new Pending(token, replySize));
            undo.add(() -> pending.remove(number));
            long bytes = scratch.bytes(command.toBytes());
            Lifetime.holdingAll(List.of(lifetime, target.lifetime()), () -> {
                Calls.run(
                        Mlx5dv.mlx5dv_devx_obj_query_async,
                        target.address(),
                        bytes,
                        command.size(),
                        replySize,
                        number,
                        handle);
                return undo.keep();
            });
        }
    }

    /// Waits for an answer. A timeout of zero only looks.
    ///
    /// @return null if none came
    public @Nullable Answer await(Duration timeout) {
        return waiter.await(lifetime, timeout, this::read);
    }

    private @Nullable Answer read() {
        try (Scratch scratch = new Scratch()) {
            int room = mlx5dv_devx_async_cmd_hdr.out_data.offset() + LARGEST_REPLY;
            long answer = scratch.allocate(room);
            long status = Calls.attempt(Mlx5dv.mlx5dv_devx_get_async_cmd_comp, handle, answer, room);
            if (status == EAGAIN) {
                return null;
            }
            Calls.check("mlx5dv_devx_get_async_cmd_comp", status);
            Pending query = requireNonNull(pending.remove(mlx5dv_devx_async_cmd_hdr.wr_id.get(answer)));
            return new Answer(
                    query.token(),
                    Mailbox.of(RawMemory.getBytes(mlx5dv_devx_async_cmd_hdr.out_data.in(answer), query.replySize())));
        }
    }
}
