package dev.verbena.mlx5.direct;

import dev.verbena.mlx5.Ifc;

/// The names of firmware commands and statuses, for errors.
public final class Commands {
    private static final String PREFIX = "MLX5_CMD_OP_";

    private Commands() {}

    public static String nameOf(int opcode) {
        for (java.lang.reflect.Field constant : Ifc.class.getFields()) {
            try {
                if (constant.getName().startsWith(PREFIX) && constant.getInt(null) == opcode) {
                    return constant.getName().substring(PREFIX.length());
                }
            } catch (IllegalAccessException e) {
                throw new LinkageError(constant + " cannot be read", e);
            }
        }
        return "command 0x" + Integer.toHexString(opcode);
    }

    public static String statusName(int status) {
        return switch (status) {
            case 0x01 -> "internal error";
            case 0x02 -> "bad opcode";
            case 0x03 -> "bad parameter";
            case 0x04 -> "bad system state";
            case 0x05 -> "bad resource";
            case 0x06 -> "resource busy";
            case 0x08 -> "limit exceeded";
            case 0x09 -> "bad resource state";
            case 0x0a -> "bad index";
            case 0x0f -> "no resources";
            case 0x10 -> "bad queue pair state";
            case 0x50 -> "bad input length";
            case 0x51 -> "bad output length";
            default -> "unknown";
        };
    }
}
