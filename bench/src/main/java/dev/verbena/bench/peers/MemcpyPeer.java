package dev.verbena.bench.peers;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// One thread in libc's `memcpy`. The server has nothing to do.
final class MemcpyPeer extends JavaPeer {
    @SuppressWarnings("restricted")
    private static final MethodHandle MEMCPY = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("memcpy"),
                    FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private final boolean client;
    private final MemorySegment from;
    private final MemorySegment to;

    MemcpyPeer(boolean client, int size) throws IOException {
        this.client = client;
        from = Arena.global().allocate(size, 4096).fill((byte) 1);
        to = Arena.global().allocate(size, 4096);
        tell("");
        IN.readLine();
    }

    @Override
    void run(long operations) {
        try {
            for (long i = 0; client && i < operations; i++) {
                MEMCPY.invokeExact(to.address(), from.address(), from.byteSize());
            }
        } catch (Throwable t) {
            throw new IllegalStateException(t);
        }
    }
}
