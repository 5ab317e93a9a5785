package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_CQ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQ_DB_REQ_NOT_SOL;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQ_DOORBELL;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.CompletionRing;
import dev.verbena.mlx5.DevxEvent;
import dev.verbena.mlx5.Ifc.cqc;
import dev.verbena.mlx5.Ifc.create_cq_in;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_cqe64;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;
import dev.verbena.verbs.internal.RawCompletionQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/// A DEVX completion queue.
public final class DirectCompletionQueue implements RawCompletionQueue {
    private static final int INDEX_MASK = 0xFF_FFFF;
    private static final int ARM_WORD = 4;

    /// A UAR is this long even where the system's pages are longer.
    private static final int UAR_SIZE = 4096;

    final int number;
    private final long handle;
    private final Runnable destroy;
    private final Place.Pair places;

    /// The ring's address in units of 64 bytes, or 0 if the CPU cannot reach it.
    private final long ring;

    private final long record;
    private final long armRegister;
    private final int logEntries;
    private final boolean wantsTimestamps;
    private final Members members = new Members();

    /// Only the thread that polls writes it.
    private final AtomicLong consumed = new AtomicLong();

    private final AtomicInteger events = new AtomicInteger();

    /// The caller holds the device's lifetime, and the channel's.
    public DirectCompletionQueue(Devx devx, Options options, Place.Supplies supplies) {
        Barrier.require();
        wantsTimestamps = options.timestamps();
        // Like libmlx5, it keeps one entry spare.
        logEntries = Ring.log2Ceiling(options.size() + 1L);
        try (Undo undo = new Undo()) {
            Doorbell doorbell = Doorbell.shared(devx);
            armRegister = (doorbell.register & -UAR_SIZE) + MLX5_CQ_DOORBELL;
            places = Place.open(devx, supplies, (long) mlx5_cqe64.SIZE << logEntries, Entries.EMPTY, undo);
            ring = places.isMapped() ? places.ring().mapping() / mlx5_cqe64.SIZE : 0;
            record = places.record().mapping();
            Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_CQ, create_cq_in.SIZE)
                    .set(create_cq_in.cq_umem_id, places.ring().umem())
                    .set(create_cq_in.cq_umem_offset, places.ring().offset());
            command.part(create_cq_in.cq_context)
                    .set(cqc.log_cq_size, logEntries)
                    .set(cqc.uar_page, doorbell.page)
                    .set(cqc.c_eqn_or_apu_element, devx.eventQueue(options.vector()))
                    .set(cqc.dbr_umem_id, places.record().umem())
                    .set(cqc.dbr_addr, places.record().offset());
            Devx.Created created = devx.create(command, create_qp_out.SIZE);
            undo.add(created::destroy);
            handle = created.handle();
            number = created.number();
            if (options.channel() instanceof DirectChannel channel) {
                channel.subscribe(handle, handle, DevxEvent.COMPLETION);
            }
            destroy = undo.keep();
        }
    }

    public CompletionRing ring() {
        return new CompletionRing(
                number,
                places.ring().address(),
                1 << logEntries,
                mlx5_cqe64.SIZE,
                places.record().address());
    }

    @Override
    public long handle() {
        return handle;
    }

    @Override
    public int size() {
        return (1 << logEntries) - 1;
    }

    @Override
    public void resize(int size) {
        throw new VerbsException(
                EOPNOTSUPP, "a DEVX completion queue cannot be resized; open it as large as it must get");
    }

    @Override
    public int poll(long completions, long[] timestamps) {
        requireMapped();
        long start = consumed.getPlain();
        long position = start;
        int count = 0;
        while (count < timestamps.length) {
            long tail = Entries.tailOf(entryAt(position));
            if (!Entries.isReady(tail, position >>> logEntries)) {
                break;
            }
            Members.Member member = members.find(Entries.queuePairOf(tail), position);
            long completion = completions + (long) count * ibv_wc.SIZE;
            if (member == null) {
                members.discard(tail, position++);
                continue;
            }
            int taken = Entries.isSend(tail) && !Entries.isFailure(tail)
                    ? takeSends(member.sends(), tail, position, completion, timestamps.length - count)
                    : takeOne(member, tail, position, completion);
            if (taken > 1 && !members.isPresent(member)) {
                // Another thread has reset the queue pair meanwhile, so the run may reach into its next life.
                continue;
            }
            for (int i = 0; wantsTimestamps && i < taken; i++) {
                timestamps[count + i] = Entries.timestampOf(entryAt(position + i));
            }
            position += taken;
            count += taken;
        }
        if (position != start) {
            consumed.setRelease(position);
            Ring.publish(record, (int) position & INDEX_MASK);
        }
        return count;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        requireMapped();
        int word = (events.get() & 3) << 28
                | (solicitedOnly ? MLX5_CQ_DB_REQ_NOT_SOL : 0)
                | ((int) consumed.getPlain() & INDEX_MASK);
        Ring.publish(record + ARM_WORD, word);
        Barrier.stores();
        Ring.toRegister(armRegister, Long.reverseBytes((long) word << 32 | number));
        Barrier.stores();
    }

    @Override
    public void noticed() {
        events.incrementAndGet();
    }

    @Override
    public void destroy() {
        destroy.run();
    }

    /// Starts delivering a queue pair's completions. Any thread may call this.
    void join(int pair, Ledger sends, ReceiveTokens receives) {
        members.join(new Members.Member(pair, produced(), sends, receives));
    }

    /// Drops the completions of a queue pair that was reset or destroyed. Any thread may call this.
    void leave(int pair) {
        members.leave(pair, consumed.get(), produced());
    }

    /// Takes a run of successful sends with the same queue pair and operation, as a busy queue pair makes them, and
    /// looks the queue pair up only once.
    private int takeSends(Ledger sends, long firstTail, long position, long completions, int most) {
        int pair = Entries.queuePairOf(firstTail);
        int operation = Entries.operationOf(firstTail);
        int limit = (int) Math.min(most, size() + 1 - (position & size()));
        long line = ring + (position & size());
        long tail = firstTail;
        int counter = 0;
        int taken = 0;
        while (Entries.isAlike(tail, firstTail)) {
            counter = Entries.counterOf(tail);
            long completion = RawMemory.bounded(completions + (long) taken * ibv_wc.SIZE);
            Entries.translate(Ring.line(line + taken), pair, operation, sends.tokenAt(counter), completion);
            if (++taken == limit) {
                break;
            }
            tail = Entries.tailOf(Ring.line(line + taken));
        }
        sends.retireThrough(counter);
        return taken;
    }

    private int takeOne(Members.Member member, long tail, long position, long at) {
        long entry = entryAt(position);
        long completion = RawMemory.bounded(at);
        int counter = Entries.counterOf(tail);
        boolean send = Entries.isSend(tail);
        Entries.translate(
                entry,
                member.number(),
                Entries.operationOf(tail),
                send ? member.sends().tokenAt(counter) : member.receives().take(counter),
                completion);
        if (send) {
            member.sends().retireThrough(counter);
        }
        if (Entries.isFailure(tail)) {
            Entries.addFailure(entry, completion);
        } else {
            Entries.addArrival(entry, tail, completion);
        }
        return 1;
    }

    /// Returns the position after the last entry that the device has written.
    private long produced() {
        long position = consumed.get();
        while (ring != 0) {
            if (Entries.isReady(Entries.tailOf(entryAt(position)), position >>> logEntries)) {
                position++;
            } else if (consumed.get() <= position) {
                break;
            } else {
                // The poller has overtaken us, so that entry may already be of the next lap.
                position = consumed.get();
            }
        }
        return position;
    }

    private long entryAt(long position) {
        return Ring.line(ring + (position & size()));
    }

    private void requireMapped() {
        if (ring == 0) {
            throw Place.Pair.unmapped();
        }
    }
}
