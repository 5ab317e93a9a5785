package dev.verbena.lab;

import dev.verbena.ffi.NativeLibrary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The GPUs that tests run on: those of `host_cuda.c`, or with `-Dverbena.lab.gpu=real` this host's own.
public final class Gpus {
    private static final String LIBRARY = "verbena.library.cuda";
    static final NativeLibrary CUDA = new NativeLibrary("cuda", List.of("libcuda.so.1"), "call Gpus.use", Map.of());

    private static @Nullable String built;

    private Gpus() {}

    public static boolean areReal() {
        return "real".equals(System.getProperty("verbena.lab.gpu"));
    }

    /// Has this JVM, and those that it starts, load the right libcuda. Call it before anything loads one.
    public static void use() {
        if (System.getProperty(LIBRARY) == null) {
            System.setProperty(LIBRARY, library());
        }
    }

    /// Returns what to load as libcuda.
    public static String library() {
        return areReal() ? "libcuda.so.1" : standIn();
    }

    /// Builds the stand-in, and returns its path.
    public static synchronized String standIn() {
        if (built == null) {
            try {
                // Another test JVM may be building or loading it too.
                Path folder = Files.createDirectories(Lab.root().resolve("lab/target"));
                Path fresh = Gcc.standIn("host_cuda", Files.createTempFile(folder, "cuda", ".so"), "-ldl", "-pthread");
                built = Files.move(fresh, folder.resolve("libhostcuda.so"), StandardCopyOption.ATOMIC_MOVE)
                        .toString();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return built;
    }

    /// Returns whether tests that need `cuda.h` should run. In CI they always should.
    public static boolean hasHeader() {
        return System.getenv("VERBENA_LAB_CUDA_HEADER") != null || System.getenv("CI") != null;
    }

    /// Returns the path of `cuda.h`, which `./run-tests` installs.
    public static Path header() {
        String path = System.getenv("VERBENA_LAB_CUDA_HEADER");
        if (path == null || !Files.exists(Path.of(path))) {
            throw new IllegalStateException("VERBENA_LAB_CUDA_HEADER names no file; run the tests with ./run-tests");
        }
        return Path.of(path);
    }

    /// Returns how many objects this process has in the stand-in. A real driver does not say, and gives 0.
    public static long liveObjects() {
        return count("live");
    }

    /// Returns how many of the stand-in's copies have used host memory that was not pinned.
    public static long pageableCopies() {
        return count("pageable_copies");
    }

    /// Returns how many of the stand-in's allocations were freed while another process had them open.
    public static long earlyFrees() {
        return count("early_frees");
    }

    /// Has all work on the stand-in's streams fail, as after a kernel's fault, or work again.
    public static void setRuined(boolean ruined) {
        CUDA.function("void host_cuda_ruin(int)").call(ruined ? 700 : 0);
    }

    private static long count(String what) {
        return areReal() ? 0 : CUDA.function("int host_cuda_" + what + "(void)").call();
    }
}
