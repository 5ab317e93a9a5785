package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;

/// The C library's streams, for the functions that print.
public final class Stdio {
    public static final CFunction open_memstream =
            NativeLibrary.LIBC.function("FILE *open_memstream(char **, size_t *)");
    public static final CFunction fclose = NativeLibrary.LIBC.function("int fclose(FILE *)");

    private Stdio() {}
}
