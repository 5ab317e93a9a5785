package dev.verbena.bench.peers;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/// One thread in libc's `memcpy`. The server has nothing to do.
final class MemcpyPeer extends JavaPeer {
    @SuppressWarnings("restricted")
    private static final MethodHandle MEMCPY = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("memcpy"),
                    FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private final boolean client;
    private final Runnable copy;

    MemcpyPeer(boolean client, int size) throws IOException {
        this.client = client;
        copy = copier(size);
        tell("");
        IN.readLine();
    }

    static Runnable copier(long size) {
        long from = Arena.global().allocate(size, 4096).fill((byte) 1).address();
        long to = Arena.global().allocate(size, 4096).address();
        return () -> {
            try {
                MEMCPY.invokeExact(to, from, size);
            } catch (Throwable t) {
                throw new IllegalStateException(t);
            }
        };
    }

    @Override
    void run(long operations) {
        for (long i = 0; client && i < operations; i++) {
            copy.run();
        }
    }
}
