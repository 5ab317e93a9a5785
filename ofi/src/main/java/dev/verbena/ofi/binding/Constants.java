package dev.verbena.ofi.binding;

/// libfabric's constants.
public final class Constants {
    public static final long FI_MSG = 1L << 1;
    public static final long FI_RMA = 1L << 2;
    public static final long FI_TAGGED = 1L << 3;
    public static final long FI_READ = 1L << 8;
    public static final long FI_WRITE = 1L << 9;
    public static final long FI_RECV = 1L << 10;
    public static final long FI_SEND = 1L << 11;
    public static final long FI_REMOTE_READ = 1L << 12;
    public static final long FI_REMOTE_WRITE = 1L << 13;
    public static final long FI_COMPLETION = 1L << 24;
    public static final long FI_DELIVERY_COMPLETE = 1L << 28;
    public static final long FI_HMEM = 1L << 47;
    public static final long FI_LOCAL_COMM = 1L << 51;
    public static final long FI_REMOTE_COMM = 1L << 52;
    public static final long FI_SOURCE = 1L << 57;
    public static final long FI_DIRECTED_RECV = 1L << 59;

    public static final long FI_CONTEXT2 = 1L << 52;
    public static final long FI_RX_CQ_DATA = 1L << 56;
    public static final long FI_CONTEXT = 1L << 59;
    public static final long FI_ORDER_SAS = 1L << 8;
    public static final long FI_ADDR_UNSPEC = -1;

    public static final int FI_MR_LOCAL = 1 << 2;
    public static final int FI_MR_VIRT_ADDR = 1 << 4;
    public static final int FI_MR_ALLOCATED = 1 << 5;
    public static final int FI_MR_PROV_KEY = 1 << 6;
    public static final int FI_MR_ENDPOINT = 1 << 9;
    public static final int FI_MR_HMEM = 1 << 10;

    public static final int FI_SOCKADDR = 1;
    public static final int FI_SOCKADDR_IN = 2;
    public static final int FI_SOCKADDR_IN6 = 3;
    public static final int FI_ADDR_STR = 9;
    public static final int FI_EP_MSG = 1;
    public static final int FI_EP_RDM = 3;
    public static final int FI_THREAD_SAFE = 1;
    public static final int FI_THREAD_COMPLETION = 4;
    public static final int FI_RM_ENABLED = 2;
    public static final int FI_CQ_FORMAT_MSG = 2;
    public static final int FI_CQ_FORMAT_TAGGED = 4;
    public static final int FI_WAIT_NONE = 0;
    public static final int FI_WAIT_UNSPEC = 1;
    public static final int FI_WAIT_FD = 3;
    public static final int FI_WAIT_POLLFD = 6;
    public static final int FI_GETWAIT = 5;
    public static final int FI_ENABLE = 6;
    public static final int FI_TYPE_INFO = 0;
    public static final int FI_CONNREQ = 1;
    public static final int FI_CONNECTED = 2;
    public static final int FI_SHUTDOWN = 3;
    public static final int FI_OPT_ENDPOINT = 0;
    public static final int FI_OPT_CM_DATA_SIZE = 1;

    public static final int FI_HMEM_SYSTEM = 0;
    public static final int FI_HMEM_CUDA = 1;
    public static final int FI_HMEM_ROCR = 2;
    public static final int FI_HMEM_ZE = 3;
    public static final int FI_HMEM_NEURON = 4;
    public static final int FI_HMEM_SYNAPSEAI = 5;

    public static final int FI_TC_DSCP = 0x100;
    public static final int FI_BUS_PCI = 1;

    public static final int FI_EACCES = 13;
    public static final int FI_ENOPROTOOPT = 92;
    public static final int FI_EOTHER = 256;
    public static final int FI_ETOOSMALL = 257;
    public static final int FI_EAVAIL = 259;
    public static final int FI_ETRUNC = 265;
    public static final int FI_ENOKEY = 266;

    private Constants() {}
}
