package dev.verbena.verbs;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ah_attr;
import dev.verbena.verbs.internal.Calls;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/// The way from one of our ports to a peer's. Immutable.
public final class AddressPath {
    private static final int DEFAULT_HOP_LIMIT = 64;

    /// An `ibv_ah_attr`, so that what the kernel tells us goes back to it whole.
    private final byte[] struct;

    AddressPath(long address) {
        struct = RawMemory.getBytes(address, ibv_ah_attr.SIZE);
    }

    private AddressPath() {
        struct = new byte[ibv_ah_attr.SIZE];
    }

    /// Returns the path to a port of the same InfiniBand subnet.
    public static AddressPath toLid(int localPort, int lid) {
        return new AddressPath()
                .with(ibv_ah_attr.port_num, VerbsDevice.checkedPort(localPort))
                .withLid(lid);
    }

    /// Returns the path to a GID, as RoCE needs. On InfiniBand, add [#withLid].
    public static AddressPath toGid(int localPort, int localGidIndex, Gid gid) {
        AddressPath path = toLid(localPort, 0)
                .with(ibv_ah_attr.is_global, 1)
                .with(ibv_ah_attr.grh$sgid_index, Calls.inRange("a GID's index", localGidIndex, 0, 255))
                .withHopLimit(DEFAULT_HOP_LIMIT);
        System.arraycopy(gid.toBytes(), 0, path.struct, ibv_ah_attr.grh$dgid.offset(), ibv_ah_attr.grh$dgid.length());
        return path;
    }

    public AddressPath withLid(int lid) {
        return with(ibv_ah_attr.dlid, Calls.inRange("a LID", lid, 0, 0xFFFF));
    }

    public AddressPath withServiceLevel(int level) {
        return with(ibv_ah_attr.sl, Calls.inRange("a service level", level, 0, 15));
    }

    public AddressPath withHopLimit(int hops) {
        return with(ibv_ah_attr.grh$hop_limit, Calls.inRange("a hop limit", hops, 0, 255));
    }

    public AddressPath withTrafficClass(int trafficClass) {
        return with(ibv_ah_attr.grh$traffic_class, Calls.inRange("a traffic class", trafficClass, 0, 255));
    }

    public AddressPath withFlowLabel(int label) {
        return with(ibv_ah_attr.grh$flow_label, Calls.inRange("a flow label", label, 0, 0xFFFFF));
    }

    /// Returns the peer's GID, if the path has one.
    public Optional<Gid> gid() {
        int start = ibv_ah_attr.grh$dgid.offset();
        return struct[ibv_ah_attr.is_global.offset()] == 0
                ? Optional.empty()
                : Optional.of(Gid.of(Arrays.copyOfRange(struct, start, start + ibv_ah_attr.grh$dgid.length())));
    }

    @Override
    public String toString() {
        MemorySegment fields = MemorySegment.ofArray(struct);
        String global = gid().map(gid -> ", gid=" + gid
                        + ", localGidIndex=" + ibv_ah_attr.grh$sgid_index.get(fields, 0)
                        + ", hopLimit=" + ibv_ah_attr.grh$hop_limit.get(fields, 0)
                        + ", trafficClass=" + ibv_ah_attr.grh$traffic_class.get(fields, 0)
                        + ", flowLabel=" + ibv_ah_attr.grh$flow_label.get(fields, 0))
                .orElse("");
        return "AddressPath[localPort=" + ibv_ah_attr.port_num.get(fields, 0)
                + ", lid=" + ibv_ah_attr.dlid.get(fields, 0)
                + ", serviceLevel=" + ibv_ah_attr.sl.get(fields, 0) + global + "]";
    }

    void writeTo(long address) {
        RawMemory.setBytes(address, struct);
    }

    private AddressPath with(CField field, int value) {
        try (Scratch scratch = new Scratch()) {
            long copy = scratch.bytes(struct);
            field.set(copy, value);
            return new AddressPath(copy);
        }
    }
}
