package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.ENOSPC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND_WITH_IMM;

import dev.verbena.ffi.CallTarget;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.binding.ExtendedCalls;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_qp_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_send_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;

/// Posts a finished batch through the `ibv_wr_` calls, so that no user code runs under the provider's lock.
final class ExtendedPoster implements ListPoster {
    private static final int RXE_VENDOR = 0xFFFFFF;
    private static final int MELLANOX_VENDOR = 0x02C9;

    private final boolean miscountsLists;
    private final long pair;
    private final ListPoster plain;
    private final boolean datagrams;
    private final CallTarget start = new CallTarget(ibv_qp_ex.wr_start);
    private final CallTarget complete = new CallTarget(ibv_qp_ex.wr_complete);
    private final CallTarget send = new CallTarget(ibv_qp_ex.wr_send);
    private final CallTarget sendWithImmediate = new CallTarget(ibv_qp_ex.wr_send_imm);
    private final CallTarget write = new CallTarget(ibv_qp_ex.wr_rdma_write);
    private final CallTarget writeWithImmediate = new CallTarget(ibv_qp_ex.wr_rdma_write_imm);
    private final CallTarget read = new CallTarget(ibv_qp_ex.wr_rdma_read);
    private final CallTarget fetchAndAdd = new CallTarget(ibv_qp_ex.wr_atomic_fetch_add);
    private final CallTarget compareAndSwap = new CallTarget(ibv_qp_ex.wr_atomic_cmp_swp);
    private final CallTarget setAddress = new CallTarget(ibv_qp_ex.wr_set_ud_addr);
    private final CallTarget setInline = new CallTarget(ibv_qp_ex.wr_set_inline_data);
    private final CallTarget setBuffers = new CallTarget(ibv_qp_ex.wr_set_sge_list);

    ExtendedPoster(long plainPair, ListPoster plain, boolean datagrams, DeviceAttributes device) {
        this.plain = plain;
        miscountsLists = device.vendorId() == RXE_VENDOR;
        pair = Calls.create(Ibverbs.ibv_qp_to_qp_ex, plainPair);
        this.datagrams = datagrams;
    }

    /// Returns whether the `ibv_wr_` calls are safe on a device. They are not with rdma-core 44's libmlx5, which on a
    /// full queue writes the refused request over the last one that it accepted.
    static boolean suits(DeviceAttributes device) {
        return device.vendorId() != MELLANOX_VENDOR;
    }

    /// Returns false for a batch that must go by `ibv_post_send`. In rdma-core 44, rxe takes every buffer of
    /// a scatter list to be as long as the first.
    private boolean canPost(long first) {
        for (long request = first; miscountsLists && request != 0; request = ibv_send_wr.next.get(request)) {
            if (ibv_send_wr.num_sge.get(request) > 1) {
                return false;
            }
        }
        return true;
    }

    /// The `ibv_wr_` calls post all or none, so a batch that does not fit goes by `ibv_post_send`, which posts part.
    @Override
    public int post(long first, long refused) {
        if (!canPost(first)) {
            return plain.post(first, refused);
        }
        ExtendedCalls.run(start.in(pair), pair);
        for (long request = first; request != 0; request = ibv_send_wr.next.get(request)) {
            long flags = ibv_send_wr.send_flags.get(request);
            ibv_qp_ex.wr_id.set(pair, ibv_send_wr.wr_id.get(request));
            // rxe needs the inline flag here too, and other providers ignore it.
            ibv_qp_ex.wr_flags.set(pair, flags);
            begin(request);
            if (datagrams) {
                ExtendedCalls.setAddress(
                        setAddress.in(pair),
                        pair,
                        ibv_send_wr.wr$ud$ah.get(request),
                        ibv_send_wr.wr$ud$remote_qpn.getInt(request),
                        ibv_send_wr.wr$ud$remote_qkey.getInt(request));
            }
            long list = ibv_send_wr.sg_list.get(request);
            if ((flags & IBV_SEND_INLINE) != 0) {
                ExtendedCalls.setData(setInline.in(pair), pair, ibv_sge.addr.get(list), ibv_sge.length.get(list));
            } else {
                ExtendedCalls.setData(setBuffers.in(pair), pair, ibv_send_wr.num_sge.get(request), list);
            }
        }
        int status = ExtendedCalls.getInt(complete.in(pair), pair);
        // Providers disagree on the error for a full queue.
        return status == ENOSPC || status == ENOMEM ? plain.post(first, refused) : status;
    }

    private void begin(long request) {
        int opcode = ibv_send_wr.opcode.getInt(request);
        int immediate = ibv_send_wr.imm_data.getInt(request);
        long address = ibv_send_wr.wr$rdma$remote_addr.get(request);
        int key = ibv_send_wr.wr$rdma$rkey.getInt(request);
        int atomicKey = ibv_send_wr.wr$atomic$rkey.getInt(request);
        long operand = ibv_send_wr.wr$atomic$compare_add.get(request);
        switch (opcode) {
            case IBV_WR_SEND -> ExtendedCalls.run(send.in(pair), pair);
            case IBV_WR_SEND_WITH_IMM -> ExtendedCalls.sendWithImmediate(sendWithImmediate.in(pair), pair, immediate);
            case IBV_WR_RDMA_WRITE -> ExtendedCalls.rdma(write.in(pair), pair, key, address);
            case IBV_WR_RDMA_WRITE_WITH_IMM ->
                ExtendedCalls.writeWithImmediate(writeWithImmediate.in(pair), pair, key, address, immediate);
            case IBV_WR_RDMA_READ -> ExtendedCalls.rdma(read.in(pair), pair, key, address);
            case IBV_WR_ATOMIC_FETCH_AND_ADD ->
                ExtendedCalls.fetchAndAdd(fetchAndAdd.in(pair), pair, atomicKey, address, operand);
            default ->
                ExtendedCalls.compareAndSwap(
                        compareAndSwap.in(pair),
                        pair,
                        atomicKey,
                        address,
                        operand,
                        ibv_send_wr.wr$atomic$swap.get(request));
        }
    }
}
