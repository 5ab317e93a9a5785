package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.EREMOTEIO;

import dev.verbena.mlx5.direct.Commands;
import dev.verbena.verbs.VerbsException;

/// The firmware refused a command.
public final class FirmwareException extends VerbsException {
    private static final long serialVersionUID = 1;

    private final int opcode;
    private final int status;
    private final int syndrome;

    /// Takes the command's opcode, and the head of its reply.
    public FirmwareException(int opcode, int status, int syndrome) {
        super(
                EREMOTEIO,
                String.format(
                        "the firmware refused %s with status '%s' (0x%x) and syndrome 0x%08x; the vendor's syndrome list names the check",
                        Commands.nameOf(opcode), Commands.statusName(status), status, syndrome));
        this.opcode = opcode;
        this.status = status;
        this.syndrome = syndrome;
    }

    public int opcode() {
        return opcode;
    }

    public int status() {
        return status;
    }

    /// Returns the firmware's own number for the check that failed.
    public int syndrome() {
        return syndrome;
    }
}
