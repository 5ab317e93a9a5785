package dev.verbena.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/// An owner's answer to a peer's access, as `tcp` and `shm` send it.
public final class Verdict {
    public static final int OK = 0;
    public static final int NO_SUCH_SHARE = 1;
    private static final int OUT_OF_BOUNDS = 2;
    private static final int READ_ONLY = 3;
    private static final int MISALIGNED = 4;
    public static final int FILE_SHRANK = 5;

    static final String FILE_SHRANK_TEXT = "the file has shrunk or cannot be read, and no longer has that range";
    private static final VarHandle WORD = JAVA_LONG.varHandle();

    private Verdict() {}

    static int on(RangeTable.@Nullable Range range, long offset, long length, boolean write, boolean atomic) {
        return range == null ? NO_SUCH_SHARE : on(range.memory, range.writable, offset, length, write, atomic);
    }

    public static int on(
            MemorySegment share, boolean writable, long offset, long length, boolean write, boolean atomic) {
        if (offset < 0 || offset > share.byteSize() - length) {
            return OUT_OF_BOUNDS;
        }
        if (write && !writable) {
            return READ_ONLY;
        }
        return atomic && (share.address() + offset) % Long.BYTES != 0 ? MISALIGNED : OK;
    }

    /// Carries out an atomic that was allowed, and returns the old word.
    public static long applyAtomic(MemorySegment share, long offset, boolean add, long operand, long expected) {
        return add
                ? (long) WORD.getAndAdd(share, offset, operand)
                : (long) WORD.compareAndExchange(share, offset, expected, operand);
    }

    /// Explains what a GPU threw.
    public static TransportException gpuFailure(RuntimeException cause) {
        return cause instanceof TransportException known
                ? known
                : new TransportException(TransportException.Kind.DEVICE, Failures.reason(cause), cause);
    }

    public static TransportException refusal(int verdict) {
        String reason = switch (verdict) {
            case NO_SUCH_SHARE -> "the share is closed, or the key is wrong; ask the peer for a new key";
            case OUT_OF_BOUNDS -> "the range is outside the share";
            case READ_ONLY -> "the share is read-only";
            case MISALIGNED -> "the word is not aligned to 8 bytes";
            case FILE_SHRANK -> FILE_SHRANK_TEXT;
            default -> "status " + verdict;
        };
        return new TransportException(TransportException.Kind.ACCESS, "the peer refused the access: " + reason);
    }
}
