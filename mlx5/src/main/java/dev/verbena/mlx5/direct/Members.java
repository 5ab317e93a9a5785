package dev.verbena.mlx5.direct;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The queue pairs that complete on one queue, by number. Any thread changes it, and the one that polls
/// reads it without a lock.
///
/// The entries of a queue pair that was reset or destroyed stay in the ring, and its number can come back.
/// So each member knows the ring's position when it joined, and what lies before that is stale.
final class Members {
    record Member(int number, long since, Ledger sends, ReceiveTokens receives) {}

    /// A past member whose stale receives still hold entries of a shared queue.
    private record Departed(int number, long until, DirectSharedQueue shared) {}

    private final Map<Integer, Member> present = new HashMap<>();
    private final List<Departed> departed = new ArrayList<>();

    /// Open addressing, never more than half full. Replaced, never changed.
    private volatile @Nullable Member[] table = new Member[1];

    /// Returns the member that an entry belongs to, or null if the entry is stale.
    @Nullable
    Member find(int number, long position) {
        @Nullable Member[] slots = table;
        for (int i = number; ; i++) {
            Member member = slots[i & (slots.length - 1)];
            if (member == null || member.number() == number) {
                return member == null || position < member.since() ? null : member;
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isPresent(Member member) {
        return find(member.number(), member.since()) == member;
    }

    synchronized void join(Member member) {
        present.put(member.number(), member);
        rebuild();
    }

    /// Takes the ring's two positions, once the device has stopped writing for the queue pair.
    synchronized void leave(int number, long consumed, long produced) {
        departed.removeIf(past -> past.until() <= consumed);
        Member gone = present.remove(number);
        if (gone != null && gone.receives() instanceof DirectSharedQueue shared) {
            departed.add(new Departed(number, produced, shared));
        }
        rebuild();
    }

    /// Drops a stale entry. If it is a receive from a shared queue, that gets its entry back.
    synchronized void discard(long tail, long position) {
        for (Departed past : departed) {
            if (!Entries.isSend(tail) && past.number() == Entries.queuePairOf(tail) && position < past.until()) {
                past.shared().take(Entries.counterOf(tail));
                return;
            }
        }
    }

    private void rebuild() {
        @Nullable Member[] slots = new Member[2 << Ring.log2Ceiling(present.size())];
        for (Member member : present.values()) {
            int i = member.number();
            while (slots[i & (slots.length - 1)] != null) {
                i++;
            }
            slots[i & (slots.length - 1)] = member;
        }
        table = slots;
    }
}
