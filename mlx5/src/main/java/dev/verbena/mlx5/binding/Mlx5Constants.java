package dev.verbena.mlx5.binding;

/// libmlx5's constants.
public final class Mlx5Constants {
    public static final int MLX5DV_CONTEXT_FLAGS_DEVX = 1;
    public static final int MLX5DV_CTX_ATTR_BUF_ALLOCATORS = 1;
    public static final int MLX5DV_UAR_ALLOC_TYPE_BF = 0;
    public static final int MLX5DV_UAR_ALLOC_TYPE_NC = 1;
    public static final int MLX5DV_UMEM_MASK_DMABUF = 1;
    public static final int MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA = 1;

    public static final int MLX5DV_CONTEXT_MASK_CQE_COMPRESION = 1;
    public static final int MLX5DV_CONTEXT_MASK_STRIDING_RQ = 1 << 2;
    public static final int MLX5DV_CONTEXT_MASK_DYN_BFREGS = 1 << 4;
    public static final int MLX5DV_CONTEXT_MASK_NUM_LAG_PORTS = 1 << 9;
    public static final int MLX5DV_CONTEXT_MASK_WR_MEMCPY_LENGTH = 1 << 12;
    public static final int MLX5DV_CONTEXT_FLAGS_CQE_V1 = 1;
    public static final int MLX5DV_CONTEXT_FLAGS_CQE_128B_PAD = 1 << 5;

    public static final int MLX5DV_QUERY_PORT_VPORT = 1;
    public static final int MLX5DV_QUERY_PORT_VPORT_VHCA_ID = 1 << 1;
    public static final int MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_RX = 1 << 2;
    public static final int MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_TX = 1 << 3;
    public static final int MLX5DV_QUERY_PORT_VPORT_REG_C0 = 1 << 4;
    public static final int MLX5DV_QUERY_PORT_ESW_OWNER_VHCA_ID = 1 << 5;

    public static final int MLX5DV_OBJ_QP = 1;
    public static final int MLX5DV_OBJ_CQ = 1 << 1;
    public static final int MLX5DV_OBJ_AH = 1 << 5;
    public static final int MLX5DV_OBJ_PD = 1 << 6;

    public static final int MLX5_OPCODE_RDMA_WRITE = 0x08;
    public static final int MLX5_OPCODE_RDMA_WRITE_IMM = 0x09;
    public static final int MLX5_OPCODE_SEND = 0x0a;
    public static final int MLX5_OPCODE_SEND_IMM = 0x0b;
    public static final int MLX5_OPCODE_RDMA_READ = 0x10;
    public static final int MLX5_OPCODE_ATOMIC_CS = 0x11;
    public static final int MLX5_OPCODE_ATOMIC_FA = 0x12;
    public static final int MLX5_OPCODE_MMO = 0x2f;

    public static final int MLX5_SEND_WQE_BB = 64;
    public static final int MLX5_WQE_CTRL_SOLICITED = 2;
    public static final int MLX5_WQE_CTRL_CQ_UPDATE = 8;
    public static final int MLX5_WQE_CTRL_FENCE = 0x80;
    public static final int MLX5_INLINE_SEG = 1 << 31;
    public static final int MLX5_EXTENDED_UD_AV = 1 << 31;
    public static final int MLX5_INVALID_LKEY = 0x100;
    public static final int MLX5_RCV_DBR = 0;
    public static final int MLX5_SND_DBR = 1;

    public static final int MLX5_CQ_DOORBELL = 0x20;
    public static final int MLX5_CQ_DB_REQ_NOT_SOL = 1 << 24;
    public static final int MLX5_CQE_OWNER_MASK = 1;
    public static final int MLX5_CQE_REQ = 0;
    public static final int MLX5_CQE_RESP_WR_IMM = 1;
    public static final int MLX5_CQE_RESP_SEND_IMM = 3;
    public static final int MLX5_CQE_REQ_ERR = 13;
    public static final int MLX5_CQE_RESP_ERR = 14;
    public static final int MLX5_CQE_INVALID = 15;

    public static final int MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR = 0x01;
    public static final int MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR = 0x02;
    public static final int MLX5_CQE_SYNDROME_LOCAL_PROT_ERR = 0x04;
    public static final int MLX5_CQE_SYNDROME_WR_FLUSH_ERR = 0x05;
    public static final int MLX5_CQE_SYNDROME_MW_BIND_ERR = 0x06;
    public static final int MLX5_CQE_SYNDROME_BAD_RESP_ERR = 0x10;
    public static final int MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR = 0x11;
    public static final int MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR = 0x12;
    public static final int MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR = 0x13;
    public static final int MLX5_CQE_SYNDROME_REMOTE_OP_ERR = 0x14;
    public static final int MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR = 0x15;
    public static final int MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR = 0x16;
    public static final int MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR = 0x22;

    private Mlx5Constants() {}
}
