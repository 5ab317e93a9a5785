package dev.verbena.ofi;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Libc.iovec;
import dev.verbena.ofi.binding.Structs.fi_msg_rma;
import dev.verbena.ofi.binding.Structs.fi_rma_iov;
import java.lang.foreign.MemorySegment;

/// One endpoint's argument for `fi_writemsg`. Providers are done with it when the call returns.
final class WriteMessage {
    private static final int LOCAL = fi_msg_rma.SIZE;
    private static final int REMOTE = LOCAL + iovec.SIZE;
    private static final int DESCRIPTOR = REMOTE + fi_rma_iov.SIZE;

    private final MemorySegment memory;

    WriteMessage(NativeBlocks blocks) {
        memory = blocks.allocate((long) DESCRIPTOR + Long.BYTES, Long.BYTES);
        long message = memory.address();
        fi_msg_rma.msg_iov.set(message, message + LOCAL);
        fi_msg_rma.iov_count.set(message, 1);
        fi_msg_rma.desc.set(message, message + DESCRIPTOR);
        fi_msg_rma.rma_iov.set(message, message + REMOTE);
        fi_msg_rma.rma_iov_count.set(message, 1);
    }

    /// Returns the message's address.
    long fill(long buffer, long length, long descriptor, long peer, long remoteAddress, long key, long context) {
        long message = memory.address();
        iovec.iov_base.set(message + LOCAL, buffer);
        iovec.iov_len.set(message + LOCAL, length);
        RawMemory.setLong(message + DESCRIPTOR, descriptor);
        fi_rma_iov.addr.set(message + REMOTE, remoteAddress);
        fi_rma_iov.len.set(message + REMOTE, length);
        fi_rma_iov.key.set(message + REMOTE, key);
        fi_msg_rma.addr.set(message, peer);
        fi_msg_rma.context.set(message, context);
        return message;
    }
}
