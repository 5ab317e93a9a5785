package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_async_event_hdr;
import java.lang.foreign.MemorySegment;

/// An event from the firmware. Immutable.
public final class DevxEvent {
    public static final int COMPLETION = 0x00;
    public static final int COMPLETION_QUEUE_ERROR = 0x04;
    public static final int WORK_QUEUE_FATAL = 0x05;
    public static final int PORT_CHANGE = 0x09;
    public static final int INVALID_REQUEST = 0x10;
    public static final int ACCESS_ERROR = 0x11;
    public static final int LAST_RECEIVE_REACHED = 0x13;

    private static final int TYPE_BYTE = 1;

    private final long token;
    private final byte[] entry;

    DevxEvent(MemorySegment event) {
        token = event.get(JAVA_LONG, mlx5dv_devx_async_event_hdr.cookie.offset());
        entry = event.asSlice(mlx5dv_devx_async_event_hdr.out_data.offset()).toArray(JAVA_BYTE);
    }

    /// Returns the token that it was subscribed to with.
    public long token() {
        return token;
    }

    /// Returns the firmware's number for it, which may be none of this class's constants.
    public int type() {
        return entry.length > TYPE_BYTE ? Byte.toUnsignedInt(entry[TYPE_BYTE]) : COMPLETION;
    }

    /// Returns the firmware's whole event entry.
    public Mailbox entry() {
        return Mailbox.of(entry);
    }

    @Override
    public String toString() {
        return "DevxEvent[token=" + token() + ", type=0x" + Integer.toHexString(type()) + ", entry=" + entry() + "]";
    }
}
