package dev.verbena.ffi;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Whether this JVM can make native calls at all. Ask before touching any other class here.
public final class NativeAccess {
    private static final @Nullable String OBSTACLE = findObstacle();

    private NativeAccess() {}

    /// Returns why native calls are impossible, with the remedy, or null if they are possible.
    public static @Nullable String obstacle() {
        return OBSTACLE;
    }

    /// Throws unless native calls are possible.
    public static void require() {
        if (OBSTACLE != null) {
            throw new UnavailableException(OBSTACLE);
        }
    }

    @SuppressWarnings("restricted")
    private static @Nullable String findObstacle() {
        String system = System.getProperty("os.name", "");
        String processor = System.getProperty("os.arch", "");
        if (!system.equals("Linux") || !Set.of("amd64", "aarch64").contains(processor)) {
            return "native libraries are used only on Linux for x86-64 or aarch64, and this is " + system + " on "
                    + processor;
        }
        try {
            var _ = MemorySegment.NULL.reinterpret(1);
            return null;
        } catch (IllegalCallerException denied) {
            Module module = NativeAccess.class.getModule();
            return "this JVM denies native access; start it with --enable-native-access="
                    + (module.isNamed() ? module.getName() : "ALL-UNNAMED");
        }
    }
}
