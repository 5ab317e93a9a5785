package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_LINK_LAYER_ETHERNET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_PORT_ACTIVE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPF_GRH_REQUIRED;

import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsStructs.ibv_port_attr;
import dev.verbena.verbs.internal.Calls;

/// A port, as it was when it was queried. Immutable.
public final class PortAttributes {
    private final int number;
    private final int state;
    private final int activeMtu;
    private final int lid;
    private final int gidTableSize;
    private final int partitionTableSize;
    private final long maxMessageSize;
    private final boolean ethernet;
    private final boolean globalOnly;
    private final long speed;

    PortAttributes(int number, long struct) {
        this.number = number;
        state = ibv_port_attr.state.getInt(struct);
        activeMtu = QueuePairAttributes.mtuInBytes(ibv_port_attr.active_mtu.get(struct));
        lid = ibv_port_attr.lid.getInt(struct);
        gidTableSize = ibv_port_attr.gid_tbl_len.getInt(struct);
        partitionTableSize = ibv_port_attr.pkey_tbl_len.getInt(struct);
        maxMessageSize = ibv_port_attr.max_msg_sz.get(struct);
        ethernet = ibv_port_attr.link_layer.get(struct) == IBV_LINK_LAYER_ETHERNET;
        globalOnly = (ibv_port_attr.flags.get(struct) & IBV_QPF_GRH_REQUIRED) != 0;
        speed = lanes(ibv_port_attr.active_width.getInt(struct)) * laneSpeed(ibv_port_attr.active_speed.getInt(struct));
    }

    public int number() {
        return number;
    }

    public boolean isActive() {
        return state == IBV_PORT_ACTIVE;
    }

    /// Returns the state in the library's words, such as `down`.
    public String state() {
        return Calls.describe(Ibverbs.ibv_port_state_str, state);
    }

    /// Returns true for RoCE, where every address needs a GID, and false for InfiniBand.
    public boolean isEthernet() {
        return ethernet;
    }

    /// Returns the MTU in bytes.
    public int activeMtu() {
        return activeMtu;
    }

    public int lid() {
        return lid;
    }

    public int gidTableSize() {
        return gidTableSize;
    }

    public int partitionTableSize() {
        return partitionTableSize;
    }

    public long maxMessageSize() {
        return maxMessageSize;
    }

    /// Returns whether every path from or to it needs a GID, as on RoCE and on some InfiniBand virtual functions.
    public boolean needsGid() {
        return ethernet || globalOnly;
    }

    /// Returns the link's nominal speed in Mbit/s, or 0 if that is not known.
    public long speed() {
        return speed;
    }

    @Override
    public String toString() {
        return "PortAttributes[number=" + number()
                + ", isActive=" + isActive()
                + ", state=" + state()
                + ", isEthernet=" + isEthernet()
                + ", activeMtu=" + activeMtu()
                + ", lid=" + lid()
                + ", gidTableSize=" + gidTableSize()
                + ", partitionTableSize=" + partitionTableSize()
                + ", maxMessageSize=" + maxMessageSize()
                + ", needsGid=" + needsGid()
                + ", speed=" + speed() + "]";
    }

    private static int lanes(int width) {
        return switch (width) {
            case 1 -> 1;
            case 2 -> 4;
            case 4 -> 8;
            case 8 -> 12;
            case 16 -> 2;
            default -> 0;
        };
    }

    private static long laneSpeed(int code) {
        return switch (code) {
            case 1 -> 2_500;
            case 2 -> 5_000;
            case 4, 8 -> 10_000;
            case 16 -> 14_000;
            case 32 -> 25_000;
            case 64 -> 50_000;
            case 128 -> 100_000;
            default -> 0;
        };
    }
}
