package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EINVAL;

import dev.verbena.ffi.RawMemory;
import dev.verbena.mlx5.Ifc.ads;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_wqe_av;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ah_attr;
import dev.verbena.verbs.internal.Internals;
import java.nio.ByteBuffer;
import java.util.Arrays;

/// Translates between an `ibv_ah_attr` and the firmware's address path.
final class Paths {
    private static final int FIRST_UDP_PORT = 0xC000;

    private Paths() {}

    static void write(Mailbox path, ProtectionDomain domain, long address, int ownNumber, int peerNumber) {
        int port = ibv_ah_attr.port_num.getInt(address);
        boolean global = ibv_ah_attr.is_global.get(address) != 0;
        path.set(ads.vhca_port_num, port);
        if (global) {
            path.set(ads.src_addr_index, ibv_ah_attr.grh$sgid_index.get(address))
                    .set(ads.hop_limit, ibv_ah_attr.grh$hop_limit.get(address))
                    .set(ads.tclass, ibv_ah_attr.grh$traffic_class.get(address))
                    .set(ads.flow_label, ibv_ah_attr.grh$flow_label.get(address))
                    .setBytes(
                            ads.rgid_rip,
                            RawMemory.getBytes(ibv_ah_attr.grh$dgid.in(address), ibv_ah_attr.grh$dgid.length()));
        }
        if (!domain.device().port(port).isEthernet()) {
            path.set(ads.grh, global ? 1 : 0)
                    .set(ads.rlid, ibv_ah_attr.dlid.get(address))
                    .set(ads.mlid, ibv_ah_attr.src_path_bits.get(address) & 0x7F)
                    .set(ads.sl, ibv_ah_attr.sl.get(address));
            return;
        }
        int index = ibv_ah_attr.grh$sgid_index.getInt(address);
        GidEntry source = domain.device()
                .gid(port, index)
                .filter(_ -> global)
                .orElseThrow(
                        () -> new VerbsException(
                                EINVAL,
                                "a path on RoCE needs a GID, and the index of one of this port's; make it with AddressPath.toGid"));
        path.set(ads.eth_prio, ibv_ah_attr.sl.get(address) & 7);
        if (source.type() == GidEntry.Type.ROCE_V2) {
            path.set(ads.dscp, ibv_ah_attr.grh$traffic_class.get(address) >> 2)
                    .set(ads.udp_sport, udpPort(ibv_ah_attr.grh$flow_label.getInt(address), ownNumber, peerNumber));
        }
        resolveMac(path, domain, address);
    }

    static void read(Mailbox path, long address) {
        byte[] gid = path.getBytes(ads.rgid_rip);
        ibv_ah_attr.port_num.set(address, path.get(ads.vhca_port_num));
        ibv_ah_attr.dlid.set(address, path.get(ads.rlid));
        ibv_ah_attr.src_path_bits.set(address, path.get(ads.mlid));
        // Only InfiniBand has a LID, and on RoCE the GRH is implied.
        boolean ethernet = path.get(ads.rlid) == 0 && !Arrays.equals(gid, new byte[gid.length]);
        ibv_ah_attr.sl.set(address, path.get(ethernet ? ads.eth_prio : ads.sl));
        ibv_ah_attr.is_global.set(address, ethernet ? 1 : path.get(ads.grh));
        ibv_ah_attr.grh$sgid_index.set(address, path.get(ads.src_addr_index));
        ibv_ah_attr.grh$hop_limit.set(address, path.get(ads.hop_limit));
        ibv_ah_attr.grh$traffic_class.set(address, path.get(ads.tclass));
        ibv_ah_attr.grh$flow_label.set(address, path.get(ads.flow_label));
        RawMemory.setBytes(ibv_ah_attr.grh$dgid.in(address), gid);
    }

    /// Spreads connections over a network's paths as the kernel does, the same in both directions.
    static int udpPort(int flowLabel, int ownNumber, int peerNumber) {
        long mixed = (long) ownNumber * peerNumber;
        mixed ^= mixed >>> 20;
        mixed ^= mixed >>> 40;
        int label = flowLabel != 0 ? flowLabel : (int) mixed & 0xF_FFFF;
        return FIRST_UDP_PORT | ((label & 0x3FFF) ^ (label >>> 14));
    }

    /// The firmware resolves nothing, so the kernel is made to look the neighbour up for an address handle.
    private static void resolveMac(Mailbox path, ProtectionDomain domain, long address) {
        AddressHandle handle;
        try {
            handle = domain.openAddressHandle(Internals.get().pathAt(address));
        } catch (VerbsException e) {
            throw new VerbsException(
                    e.errno(),
                    "the peer's MAC address could not be found (" + e.getMessage()
                            + "); check that its GID is reachable from ours");
        }
        try (handle) {
            Internals.get().handleOf(handle).lifetime().holding(() -> {
                ByteBuffer mac = ByteBuffer.wrap(
                        RawMemory.getBytes(mlx5_wqe_av.rmac.in(Devx.vectorOf(handle)), mlx5_wqe_av.rmac.length()));
                return path.set(ads.rmac_47_32, mac.getChar()).set(ads.rmac_31_0, Integer.toUnsignedLong(mac.getInt()));
            });
        }
    }
}
