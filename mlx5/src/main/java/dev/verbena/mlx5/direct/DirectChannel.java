package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EOVERFLOW;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_async_event_hdr;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_event_channel;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawChannel;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// A DEVX event channel. As a completion channel, its events carry only their queue's handle.
public final class DirectChannel implements RawChannel {
    private static final int LARGEST_EVENT = 256;

    /// In a class of its own, so that it is linked only once the library is known to be there.
    private static final class Reader {
        static final MethodHandle TRY_EVENT = Mlx5dv.mlx5dv_devx_get_event.handle();
        static final MethodHandle GET_EVENT = Mlx5dv.mlx5dv_devx_get_event.handleForErrno();
    }

    private final NativeBlocks blocks = new NativeBlocks();
    private final long channel;
    private final MemorySegment event;
    private final MemorySegment errno;

    /// The caller holds the device's lifetime.
    public DirectChannel(Devx devx, boolean withData) {
        Mlx5dv.mlx5dv_devx_get_event.require();
        channel = Calls.create(
                Mlx5dv.mlx5dv_devx_create_event_channel,
                devx.context,
                withData ? 0 : MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
        event = blocks.allocate(LARGEST_EVENT, Long.BYTES);
        errno = ErrnoBlock.allocate(blocks);
    }

    /// Takes a `mlx5dv_devx_obj`, or 0 for the device's own events.
    public void subscribe(long object, long cookie, int... types) {
        ByteBuffer list = ByteBuffer.allocate(
                        Calls.inRange("the number of event types", types.length, 1, 16) * Short.BYTES)
                .order(ByteOrder.nativeOrder());
        IntStream.of(types).forEach(type -> list.putShort((short) checked(type)));
        try (Scratch scratch = new Scratch()) {
            Calls.run(
                    Mlx5dv.mlx5dv_devx_subscribe_devx_event,
                    channel,
                    object,
                    list.capacity(),
                    scratch.bytes(list.array()),
                    cookie);
        }
    }

    public void signal(int eventfd, long object, int type) {
        Calls.run(Mlx5dv.mlx5dv_devx_subscribe_devx_event_fd, channel, eventfd, object, checked(type));
    }

    /// Takes one event without waiting, and returns its bytes: the cookie, and then any data.
    /// Copy them before letting the channel go.
    public @Nullable MemorySegment nextEvent() {
        long size = read();
        return size < 0 ? null : event.asSlice(0, size);
    }

    @Override
    public int descriptor() {
        return mlx5dv_devx_event_channel.fd.getInt(channel);
    }

    @Override
    public long next() {
        long size;
        try {
            size = (long) Reader.TRY_EVENT.invokeExact(channel, event.address(), event.byteSize());
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
        // Events without data cannot overflow, so no error is lost by reading twice.
        boolean empty = size < 0 && (ErrnoBlock.noteIfEmpty(errno) || read() < 0);
        return empty ? 0 : event.get(JAVA_LONG, mlx5dv_devx_async_event_hdr.cookie.offset());
    }

    @Override
    public void destroy() {
        Mlx5dv.mlx5dv_devx_destroy_event_channel.call(channel);
        blocks.free();
    }

    /// Returns the event's size, or -1 if there is none.
    private long read() {
        long size;
        try {
            size = (long) Reader.GET_EVENT.invokeExact(errno, channel, event.address(), event.byteSize());
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
        if (size < 0) {
            if (ErrnoBlock.read(errno) == EOVERFLOW) {
                throw new VerbsException(EOVERFLOW, "the kernel dropped events of this channel; take them sooner");
            }
            Calls.requireMerelyEmpty("mlx5dv_devx_get_event", errno);
        }
        return size;
    }

    private static int checked(int type) {
        return Calls.inRange("an event type", type, 0, 0xFFFF);
    }
}
