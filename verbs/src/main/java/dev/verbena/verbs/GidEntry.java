package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_GID_TYPE_IB;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_GID_TYPE_ROCE_V1;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_GID_TYPE_ROCE_V2;

import dev.verbena.ffi.RawMemory;
import dev.verbena.verbs.binding.VerbsStructs.ibv_gid_entry;
import dev.verbena.verbs.internal.Calls;

/// A row of a port's GID table. Immutable.
public final class GidEntry {
    /// How packets from a GID are framed.
    public enum Type {
        INFINIBAND(IBV_GID_TYPE_IB),
        ROCE_V1(IBV_GID_TYPE_ROCE_V1),
        ROCE_V2(IBV_GID_TYPE_ROCE_V2),
        /// A newer type, or any type under a library that is too old to tell.
        UNKNOWN(-1);

        private final int code;

        Type(int code) {
            this.code = code;
        }
    }

    private final int index;
    private final Gid gid;
    private final int typeCode;
    private final int interfaceIndex;

    GidEntry(int index, long struct) {
        this.index = index;
        gid = Gid.of(RawMemory.getBytes(ibv_gid_entry.gid.in(struct), ibv_gid_entry.gid.length()));
        typeCode = ibv_gid_entry.gid_type.getInt(struct);
        interfaceIndex = ibv_gid_entry.ndev_ifindex.getInt(struct);
    }

    public int index() {
        return index;
    }

    public Gid gid() {
        return gid;
    }

    public Type type() {
        return Calls.decode(Type.values(), type -> type.code, typeCode);
    }

    public int typeCode() {
        return typeCode;
    }

    /// Returns the index of the network interface, or 0 if there is none.
    public int interfaceIndex() {
        return interfaceIndex;
    }

    @Override
    public String toString() {
        return "GidEntry[index=" + index()
                + ", gid=" + gid()
                + ", type=" + type()
                + ", typeCode=" + typeCode()
                + ", interfaceIndex=" + interfaceIndex() + "]";
    }
}
