package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.Ifc.MLX5_CAP_GENERAL;
import static dev.verbena.mlx5.Ifc.MLX5_CAP_GENERAL_2;
import static dev.verbena.mlx5.Ifc.MLX5_CAP_ROCE;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_QUERY_HCA_CAP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_QUERY_LAG;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_OBJ_AH;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_OBJ_PD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.FirmwareException;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Ifc.general_obj_out_cmd_hdr;
import dev.verbena.mlx5.Ifc.query_hca_cap_in;
import dev.verbena.mlx5.Ifc.query_hca_cap_out;
import dev.verbena.mlx5.Ifc.query_lag_out;
import dev.verbena.mlx5.Ifc.roce_cap;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.MailboxField;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_ah;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_obj;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_pd;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_qp;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/// One context's way to its firmware. Thread-safe. Callers hold the device's lifetime.
public final class Devx {
    /// What the firmware says of itself. A block that it lacks is all zero.
    public record Capabilities(Mailbox general, Mailbox general2, Mailbox roce) {
        public boolean has(MailboxField field) {
            return general.get(field) != 0;
        }

        /// Returns whether a queue pair can have another clock than the free-running one. Only RoCE has its own
        /// field.
        boolean hasOtherClocks() {
            return has(cmd_hca_cap.roce) ? roce.get(roce_cap.qp_ts_format) != 0 : has(cmd_hca_cap.sq_ts_format);
        }
    }

    /// A `mlx5dv_devx_obj`, and the reply to its creation.
    public record Created(long handle, Mailbox reply) {
        public int number() {
            return (int) reply.get(create_qp_out.qpn);
        }

        public void destroy() {
            Calls.run(Mlx5dv.mlx5dv_devx_obj_destroy, handle);
        }
    }

    public final VerbsDevice device;
    public final long context;
    final AtomicInteger blueFlameRegisters = new AtomicInteger();
    private @Nullable Capabilities capabilities;
    private int bondedPorts;
    private int bondTurn;

    private Devx(VerbsDevice device) {
        this.device = device;
        context = Internals.get().handleOf(device).address();
    }

    /// Takes a device that libmlx5 drives.
    public static Devx of(VerbsDevice device) {
        return Internals.get().vendorOf(device, Devx.class, () -> new Devx(device));
    }

    public synchronized Capabilities capabilities() {
        if (capabilities == null) {
            Mailbox general = queryCapabilities(MLX5_CAP_GENERAL);
            capabilities = new Capabilities(
                    general,
                    optional(general.get(cmd_hca_cap.hca_cap_2), MLX5_CAP_GENERAL_2),
                    optional(general.get(cmd_hca_cap.roce), MLX5_CAP_ROCE));
        }
        return capabilities;
    }

    /// Returns the port of a bond that the next connection should send on, from 1. Without a bond there is one.
    synchronized int nextBondedPort() {
        if (bondedPorts == 0) {
            bondedPorts =
                    isBonded() ? Math.max(1, (int) capabilities().general().get(cmd_hca_cap.num_lag_ports)) : 1;
        }
        return 1 + Math.floorMod(bondTurn++, bondedPorts);
    }

    public Mailbox queryCapabilities(int type) {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_QUERY_HCA_CAP, query_hca_cap_in.SIZE)
                .set(query_hca_cap_in.op_mod, (long) type << 1 | 1);
        return run(Mlx5dv.mlx5dv_devx_general_cmd, context, command, query_hca_cap_out.SIZE)
                .part(query_hca_cap_out.capability);
    }

    public Created create(Mailbox command, int replySize) {
        return exchange(Mlx5dv.mlx5dv_devx_obj_create, context, command, replySize);
    }

    /// Runs a command that creates nothing, on a context, an object or a verbs queue pair.
    public static Mailbox run(CFunction function, long target, Mailbox command, int replySize) {
        return exchange(function, target, command, replySize).reply();
    }

    public int eventQueue(int vector) {
        try (Scratch scratch = new Scratch()) {
            long number = scratch.int32(0);
            Calls.run(Mlx5dv.mlx5dv_devx_query_eqn, context, vector, number);
            return RawMemory.getInt(number);
        }
    }

    /// Registers memory for rings, and returns its `mlx5dv_devx_umem`.
    public long registerUmem(long address, long size) {
        return Calls.create(Mlx5dv.mlx5dv_devx_umem_reg, context, address, size, IBV_ACCESS_LOCAL_WRITE);
    }

    public static int numberOf(ProtectionDomain domain) {
        return describe(domain, MLX5DV_OBJ_PD, mlx5dv_obj.pd$in, mlx5dv_pd.pdn::getInt);
    }

    /// Returns the address of a handle's `mlx5_wqe_av`, which lasts as long as the handle.
    static long vectorOf(AddressHandle handle) {
        return describe(handle, MLX5DV_OBJ_AH, mlx5dv_obj.ah$in, mlx5dv_ah.av::get);
    }

    /// Has libmlx5 describe one of its objects, and reads the description.
    public static <T> T describe(AutoCloseable object, int type, CField in, LongFunction<T> reader) {
        Internals.Handle handle = Internals.get().handleOf(object);
        try (Scratch scratch = new Scratch()) {
            long request = scratch.allocate(mlx5dv_obj.ROOM);
            long description = scratch.allocate(mlx5dv_qp.ROOM);
            in.set(request, handle.address());
            in.set(request + Long.BYTES, description);
            return handle.lifetime().holding(() -> {
                Calls.run(Mlx5dv.mlx5dv_init_obj, request, type);
                return reader.apply(description);
            });
        }
    }

    private boolean isBonded() {
        try {
            Mailbox command = Mailbox.command(MLX5_CMD_OP_QUERY_LAG, query_hca_cap_in.SIZE);
            return run(Mlx5dv.mlx5dv_devx_general_cmd, context, command, query_lag_out.SIZE)
                            .get(query_lag_out.ctx$lag_state)
                    != 0;
        } catch (VerbsException refused) {
            // A virtual function may not ask.
            return false;
        }
    }

    private Mailbox optional(long present, int type) {
        try {
            if (present != 0) {
                return queryCapabilities(type);
            }
        } catch (FirmwareException hidden) {
            // Older kernels and firmware announce blocks that they do not give out.
        }
        return Mailbox.of(query_hca_cap_out.SIZE);
    }

    private static Created exchange(CFunction function, long target, Mailbox command, int replySize) {
        Calls.inRange("a command's size", command.size(), query_hca_cap_in.SIZE, 0xFFFF);
        Calls.inRange("a reply's size", replySize, general_obj_out_cmd_hdr.SIZE, 0xFFFF);
        try (Scratch scratch = new Scratch()) {
            long out = scratch.allocate(replySize);
            long result =
                    Calls.attempt(function, target, scratch.bytes(command.toBytes()), command.size(), out, replySize);
            Mailbox reply = Mailbox.of(RawMemory.getBytes(out, replySize));
            if (function.prototype().result().endsWith("*") ? result > 0 : result == 0) {
                return new Created(result, reply);
            }
            int opcode = (int) command.get(query_hca_cap_in.opcode);
            // Kernels before 5.18 give other numbers than EREMOTEIO, but they too pass the status on.
            if (reply.get(query_hca_cap_out.status) != 0) {
                throw new FirmwareException(
                        opcode, (int) reply.get(query_hca_cap_out.status), (int) reply.get(query_hca_cap_out.syndrome));
            }
            throw Calls.failure(
                    function.prototype().name() + "(" + Commands.nameOf(opcode) + ")",
                    result,
                    "; the kernel refused it, so check that the device has DEVX, that this call takes this command,"
                            + " and that it names this object");
        }
    }
}
