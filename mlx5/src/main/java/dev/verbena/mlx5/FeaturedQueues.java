package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.DvQueues.IBV_WC_EX_WITH_FLOW_TAG;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQE_RES_FORMAT_CSUM;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQE_RES_FORMAT_HASH;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_CQ_INIT_ATTR_MASK_FLAGS;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_EX_WITH_MR_LIST;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_cq_init_attr;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_qp_init_attr;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.VerbsStructs.ibv_cq_init_attr_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr_ex;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.internal.LibraryCompletionQueue;
import dev.verbena.verbs.internal.LibraryQueues;
import dev.verbena.verbs.internal.RawCompletionQueue;
import java.util.List;

/// Opens libibverbs's queues through libmlx5's own calls.
final class FeaturedQueues {
    private static final int WIDE_ENTRY = 128;

    private FeaturedQueues() {}

    static CompletionQueue open(Devx devx, CompletionQueue.Builder builder, List<CompletionFeature> features) {
        LibraryQueues queues = queuesFor(devx.device, builder);
        int format = compressionOf(features);
        return Internals.get().open(builder, given -> {
            var options = new RawCompletionQueue.Options(
                    given.size(), given.channel(), given.vector(), true, given.timestamps());
            LibraryCompletionQueue queue =
                    queues.openCompletionQueue(options, attributes -> createQueue(devx, attributes, features, format));
            if (format != 0) {
                queue.disown("libmlx5 cannot expand compressed completions; read them from Mlx5Device.ringOf");
            }
            return queue;
        });
    }

    static QueuePair open(Devx devx, QueuePair.Builder builder, List<PairFeature> features) {
        LibraryQueues queues = queuesFor(devx.device, builder);
        return Internals.get().open(builder, options -> {
            for (PairFeature feature : features) {
                if (feature.neededType() != options.type()) {
                    throw new IllegalArgumentException(feature + " is for a queue pair of type " + feature.neededType()
                            + ", not " + options.type());
                }
            }
            return queues.openQueuePair(options, attributes -> createPair(devx, attributes, features));
        });
    }

    private static LibraryQueues queuesFor(VerbsDevice device, Object builder) {
        Calls.requireSame(device, Internals.get().deviceOf(builder), "the builder is another device's");
        Handles.requireDirect(device, false);
        return (LibraryQueues) Internals.get().providerOf(device);
    }

    private static int compressionOf(List<CompletionFeature> features) {
        boolean hashes = features.contains(CompletionFeature.COMPRESSED_WITH_HASHES);
        boolean checksums = features.contains(CompletionFeature.COMPRESSED_WITH_CHECKSUMS);
        if (hashes && checksums) {
            throw new IllegalArgumentException("a compressed completion keeps its hash or its checksum, not both");
        }
        return hashes ? MLX5DV_CQE_RES_FORMAT_HASH : checksums ? MLX5DV_CQE_RES_FORMAT_CSUM : 0;
    }

    private static long createQueue(Devx devx, long attributes, List<CompletionFeature> features, int format) {
        boolean padded = features.contains(CompletionFeature.PADDED_ENTRIES);
        boolean wide = padded || features.contains(CompletionFeature.WIDE_ENTRIES);
        if (features.contains(CompletionFeature.FLOW_TAGS)) {
            include(ibv_cq_init_attr_ex.wc_flags, attributes, IBV_WC_EX_WITH_FLOW_TAG);
        }
        try (Scratch scratch = new Scratch()) {
            long own = scratch.allocate(mlx5dv_cq_init_attr.ROOM);
            mlx5dv_cq_init_attr.comp_mask.set(
                    own,
                    (format == 0 ? 0 : MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE)
                            | (padded ? MLX5DV_CQ_INIT_ATTR_MASK_FLAGS : 0)
                            | (wide ? MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE : 0));
            mlx5dv_cq_init_attr.cqe_comp_res_format.set(own, format);
            mlx5dv_cq_init_attr.flags.set(own, MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD);
            mlx5dv_cq_init_attr.cqe_size.set(own, WIDE_ENTRY);
            return Advised.create(
                    DvQueues.mlx5dv_create_cq,
                    "check the locked-memory limit, and that Mlx5Device.attributes shows " + features,
                    devx.context,
                    attributes,
                    own);
        }
    }

    private static long createPair(Devx devx, long attributes, List<PairFeature> features) {
        try (Scratch scratch = new Scratch()) {
            long own = scratch.allocate(mlx5dv_qp_init_attr.ROOM);
            mlx5dv_qp_init_attr.comp_mask.set(own, MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS);
            // Otherwise a poll copies small messages to addresses that need not be mapped.
            mlx5dv_qp_init_attr.create_flags.set(own, MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE);
            features.forEach(feature -> include(mlx5dv_qp_init_attr.create_flags, own, feature.flag));
            if (features.contains(PairFeature.INDIRECT_KEYS)) {
                include(mlx5dv_qp_init_attr.comp_mask, own, MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS);
                mlx5dv_qp_init_attr.send_ops_flags.set(own, MLX5DV_QP_EX_WITH_MR_LIST);
                // A binding has the longest header of any request, so the plain posts need no more room.
                include(ibv_qp_init_attr_ex.comp_mask, attributes, IBV_QP_INIT_ATTR_SEND_OPS_FLAGS);
                include(ibv_qp_init_attr_ex.send_ops_flags, attributes, IBV_QP_EX_WITH_SEND);
            }
            return Advised.create(
                    DvQueues.mlx5dv_create_qp,
                    "check the locked-memory limit, the sizes, CAP_NET_RAW for raw packets, and that the adapter has "
                            + features,
                    devx.context,
                    attributes,
                    own);
        }
    }

    private static void include(CField flags, long struct, int more) {
        flags.set(struct, flags.get(struct) | more);
    }
}
