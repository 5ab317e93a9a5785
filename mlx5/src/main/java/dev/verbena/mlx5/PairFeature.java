package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_CREATE_PACKET_BASED_CREDIT_MODE;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_MC;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_QP_CREATE_TUNNEL_OFFLOADS;

import dev.verbena.verbs.QueuePair;

/// What libmlx5 can add to a queue pair. Later releases may add more.
public enum PairFeature {
    /// An RC queue pair can [bind][IndirectKey#bind] keys. Each range takes 16 bytes of its inline size.
    INDIRECT_KEYS(0),
    /// An RC queue pair's credits count packets, not messages.
    PACKET_CREDITS(MLX5DV_QP_CREATE_PACKET_BASED_CREDIT_MODE),
    /// A raw packet queue pair's offloads reach inside tunnels.
    TUNNEL_OFFLOADS(MLX5DV_QP_CREATE_TUNNEL_OFFLOADS),
    /// A raw packet queue pair receives the unicast frames that its own open device sends.
    UNICAST_LOOPBACK(MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC),
    /// A raw packet queue pair receives the multicast frames that its own open device sends.
    MULTICAST_LOOPBACK(MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_MC);

    final int flag;

    PairFeature(int flag) {
        this.flag = flag;
    }

    QueuePair.Type neededType() {
        return this == INDIRECT_KEYS || this == PACKET_CREDITS ? QueuePair.Type.RC : QueuePair.Type.RAW_PACKET;
    }
}
