package dev.verbena.ffi;

import static dev.verbena.ffi.libc.Libc.MAP_ANONYMOUS;
import static dev.verbena.ffi.libc.Libc.MAP_PRIVATE;
import static dev.verbena.ffi.libc.Libc.PROT_EXEC;
import static dev.verbena.ffi.libc.Libc.PROT_READ;
import static dev.verbena.ffi.libc.Libc.PROT_WRITE;

import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// Runs a few processor instructions that Java has no way to ask for.
public final class MachineCode {
    private MachineCode() {}

    /// Maps a function with no arguments and no result, for ever, and returns a `critical` handle to it.
    ///
    /// Linux brings the instruction cache up to date when a page first becomes executable.
    ///
    /// @throws IOException if this process may not make memory executable
    public static MethodHandle link(byte[] code) throws IOException {
        long page = Errno.check(
                "mmap",
                Libc.mmap.callForErrno(0, code.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        RawMemory.setBytes(page, code);
        Errno.check("mprotect", Libc.mprotect.callForErrno(page, code.length, PROT_READ | PROT_EXEC));
        return Downcalls.link(Prototype.parse("void (void)"), Linker.Option.critical(false))
                .bindTo(MemorySegment.ofAddress(page));
    }
}
