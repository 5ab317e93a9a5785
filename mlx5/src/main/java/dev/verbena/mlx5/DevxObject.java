package dev.verbena.mlx5;

import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;

/// An object that a firmware command made. Thread-safe. It closes with its device, or with any object that it was said
/// to use.
public final class DevxObject extends Resource {
    private final byte[] reply;
    private final int number;

    DevxObject(VerbsDevice device, Devx.Created created) {
        super(device, "DEVX object", created.handle(), created::destroy);
        reply = created.reply().toBytes();
        number = created.number();
    }

    /// Returns the 24 bits of the reply where most commands put the new object's number.
    public int number() {
        return number;
    }

    /// Returns the reply to the command that made it.
    public Mailbox reply() {
        return Mailbox.of(reply);
    }

    /// Runs a command that changes it and names it, and returns the reply.
    public Mailbox modify(Mailbox command, int replySize) {
        return lifetime.holding(() -> Devx.run(Mlx5dv.mlx5dv_devx_obj_modify, handle, command, replySize));
    }

    public Mailbox query(Mailbox command, int replySize) {
        return lifetime.holding(() -> Devx.run(Mlx5dv.mlx5dv_devx_obj_query, handle, command, replySize));
    }
}
