package dev.verbena.mlx5.transport;

import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;
import static dev.verbena.ffi.libc.Errno.EPERM;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_GENERAL_OBJECT;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_MKEY;
import static dev.verbena.mlx5.Ifc.MLX5_MKC_ACCESS_MODE_KSM;
import static dev.verbena.mlx5.Ifc.MLX5_OBJ_TYPE_MKEY;

import dev.verbena.mlx5.DevxObject;
import dev.verbena.mlx5.Ifc.alias_context;
import dev.verbena.mlx5.Ifc.allow_other_vhca_access_in;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.cmd_hca_cap_2;
import dev.verbena.mlx5.Ifc.create_alias_obj_in;
import dev.verbena.mlx5.Ifc.create_mkey_in;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Ifc.general_obj_out_cmd_hdr;
import dev.verbena.mlx5.Ifc.klm;
import dev.verbena.mlx5.Ifc.mkc;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.MailboxField;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.mlx5.direct.CopyQueue;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Internals;
import java.security.SecureRandom;

/// Makes the keys by which two functions of one adapter reach each other's memory. Thread-safe.
///
/// Both ends of a DMA copy are local keys. So the owner exports an indirect key, and the other side makes an
/// alias of it in its own domain.
final class SharedKeys {
    static final int ACCESS_KEY_SIZE = 32;

    private static final int MKEY_TO_MKEY = 0x100;
    private static final int MKEY_ACCESSIBLE = 0x4;
    private static final int LOG_ENTRY_SIZE = 31;
    private static final long ENTRY_SIZE = 1L << LOG_ENTRY_SIZE;
    private static final int PAGE = 4096;
    private static final int ANY_QUEUE_PAIR = 0xFF_FFFF;
    private static final SecureRandom RANDOM = new SecureRandom();

    /// A key, whose tag is 0, and the object that it lasts as long as.
    record Key(DevxObject object, int index) {
        int value() {
            return index << 8;
        }
    }

    private final Mlx5Device device;
    private final Devx devx;
    private final ProtectionDomain domain;
    private final int domainNumber;

    SharedKeys(ProtectionDomain domain) {
        this.domain = domain;
        device = Mlx5Device.of(domain.device());
        devx = Devx.of(domain.device());
        domainNumber = device.numberOf(domain);
    }

    /// Throws unless a device can run GGA. Its capabilities alone do not prove that, so it shares a key.
    static void requireSupport(VerbsDevice device) {
        Devx devx = Devx.of(device);
        Mailbox second = devx.capabilities().general2();
        String obstacle = CopyQueue.obstacle(devx);
        if (obstacle != null) {
            throw new VerbsException(EOPNOTSUPP, obstacle);
        }
        if ((second.get(cmd_hca_cap_2.cross_vhca_object_to_object_supported) & MKEY_TO_MKEY) == 0
                || (second.get(cmd_hca_cap_2.allowed_object_for_other_vhca_access) & MKEY_ACCESSIBLE) == 0
                || !devx.capabilities().has(cmd_hca_cap.fixed_buffer_size)) {
            throw new VerbsException(
                    EOPNOTSUPP, "it cannot share keys between functions; that needs a BlueField with recent firmware");
        }
        try (ProtectionDomain domain = device.openProtectionDomain()) {
            SharedKeys keys = new SharedKeys(domain);
            keys.permit(keys.flushKey());
        } catch (VerbsException e) {
            throw new VerbsException(EOPNOTSUPP, "it claims to share keys between functions, but " + e.getMessage());
        }
    }

    int functionId() {
        return (int) devx.capabilities().general().get(cmd_hca_cap.vhca_id);
    }

    MemoryAccess[] withOrdering(MemoryAccess... access) {
        return CopyQueue.withOrdering(devx, access);
    }

    /// Makes the key whose word at address 0 a peer reads, to push its earlier writes to memory.
    Key flushKey() {
        MemoryRegion word = domain.allocate(Long.BYTES, withOrdering(MemoryAccess.REMOTE_READ));
        try {
            return indirect(word, 0, Long.BYTES, word.remote().address(), 1, false);
        } catch (RuntimeException e) {
            word.close();
            throw e;
        }
    }

    /// Makes a key that uses a region's own addresses. Alignment may make it start below the region, but the region's
    /// own key still bounds every access.
    Key over(MemoryRegion region, boolean writable) {
        long start = region.remote().address() & -ENTRY_SIZE;
        long length = Math.ceilDiv(region.remote().address() + region.size() - start, Long.BYTES) * Long.BYTES;
        return indirect(region, start, length, start, (int) Math.ceilDiv(length + PAGE, ENTRY_SIZE), writable);
    }

    /// Lets other functions make aliases of a key, and returns the secret that they must give.
    byte[] permit(Key key) {
        byte[] secret = new byte[ACCESS_KEY_SIZE];
        RANDOM.nextBytes(secret);
        device.command(
                Mailbox.command(MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS, allow_other_vhca_access_in.SIZE)
                        .set(allow_other_vhca_access_in.object_type_to_be_accessed, MLX5_OBJ_TYPE_MKEY)
                        .set(allow_other_vhca_access_in.object_id_to_be_accessed, key.index())
                        .setBytes(allow_other_vhca_access_in.access_key, secret),
                general_obj_out_cmd_hdr.SIZE);
        return secret;
    }

    Key alias(int function, int index, byte[] secret) {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_GENERAL_OBJECT, create_alias_obj_in.SIZE)
                .set(create_alias_obj_in.hdr$obj_type, MLX5_OBJ_TYPE_MKEY)
                .set(create_alias_obj_in.hdr$op_param$create$alias_object, 1);
        command.part(create_alias_obj_in.alias_ctx)
                .set(alias_context.vhca_id_to_be_accessed, function)
                .set(alias_context.object_id_to_be_accessed, index)
                .setBytes(alias_context.access_key, secret)
                .set(alias_context.metadata_1, domainNumber);
        DevxObject alias = device.createObject(command, create_alias_obj_in.SIZE, domain);
        long status = alias.reply().part(create_alias_obj_in.alias_ctx).get(alias_context.status);
        if (status != 0) {
            alias.close();
            throw new VerbsException(EPERM, "the firmware made an alias that is not valid (status " + status + ")");
        }
        return new Key(alias, alias.number());
    }

    private Key indirect(
            MemoryRegion region, long start, long length, long firstAddress, int entries, boolean writable) {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_MKEY, create_mkey_in.SIZE + entries * klm.SIZE)
                .set(create_mkey_in.translations_octword_actual_size, entries);
        command.part(create_mkey_in.memory_key_mkey_entry)
                .set(mkc.access_mode_1_0, MLX5_MKC_ACCESS_MODE_KSM)
                .set(mkc.lr, 1)
                .set(mkc.rr, 1)
                .set(mkc.lw, writable ? 1 : 0)
                .set(mkc.rw, writable ? 1 : 0)
                .set(
                        mkc.relaxed_ordering_write,
                        devx.capabilities().general().get(cmd_hca_cap.mkc_order_write_after_write_ro_only))
                .set(mkc.qpn, ANY_QUEUE_PAIR)
                .set(mkc.pd, domainNumber)
                .set(mkc.start_addr, start)
                .set(mkc.len, length)
                .set(mkc.translations_octword_size, entries)
                .set(mkc.log_page_size, LOG_ENTRY_SIZE);
        for (int i = 0; i < entries; i++) {
            command.part(new MailboxField(8 * (create_mkey_in.SIZE + i * klm.SIZE), 8 * klm.SIZE))
                    .set(klm.byte_count, ENTRY_SIZE)
                    .set(klm.key, Internals.get().localKeyOf(region))
                    .set(klm.address, firstAddress + i * ENTRY_SIZE);
        }
        DevxObject key = device.createObject(command, create_qp_out.SIZE, region);
        return new Key(key, key.number());
    }
}
