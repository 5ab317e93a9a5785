package dev.verbena.core.shm;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.Verdict;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Transfer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// A peer's share of a GPU's memory, mapped for each of the contexts here that copy to or from it.
final class PeerGpuMemory {
    private static final int MOST_MAPPINGS = 8;

    private final byte[] handle;
    private final long offset;
    private final long length;
    private final List<GpuRange.Mapping> mappings = new ArrayList<>(1);

    /// By the local GPU's number.
    private final Map<Integer, String> refusals = new HashMap<>(0);

    PeerGpuMemory(byte[] handle, long offset, long length) {
        this.handle = handle;
        this.offset = offset;
        this.length = length;
    }

    static byte[] handleOf(GpuRange range) {
        try {
            return range.handle();
        } catch (RuntimeException e) {
            throw Verdict.gpuFailure(e);
        }
    }

    /// As [dev.verbena.spi.MemoryLink.RemoteKey#mapFor].
    @Nullable
    String mapFor(GpuRange local) {
        if (find(local) != null) {
            return null;
        }
        if (!refusals.containsKey(local.ordinal())) {
            try {
                mappings.add(local.map(handle, offset, length));
            } catch (RuntimeException e) {
                refusals.put(local.ordinal(), Failures.reason(e));
            }
        }
        if (mappings.size() > MOST_MAPPINGS) {
            mappings.removeFirst().close();
        }
        return refusals.get(local.ordinal());
    }

    /// Copies a piece whose bounds have been checked, and returns when that is done.
    void copy(Transfer transfer, long from, long size) {
        GpuRange local = transfer.kind().isAtomic() ? null : transfer.local().gpu();
        GpuRange.Mapping mapping = local == null ? null : find(local);
        if (local == null || mapping == null) {
            throw Verdict.refusal(Verdict.NO_SUCH_SHARE);
        }
        try {
            boolean write = transfer.kind() == Transfer.Kind.WRITE;
            mapping.copy(local, transfer.localOffset() + from, transfer.remoteOffset() + from, size, write);
        } catch (RuntimeException e) {
            throw Verdict.gpuFailure(e);
        }
    }

    void close() {
        mappings.forEach(GpuRange.Mapping::close);
        mappings.clear();
    }

    private GpuRange.@Nullable Mapping find(GpuRange local) {
        for (int i = 0; i < mappings.size(); i++) {
            if (mappings.get(i).suits(local)) {
                return mappings.get(i);
            }
        }
        return null;
    }
}
