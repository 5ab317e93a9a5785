package dev.verbena.lab;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ffi.libc.Errno;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Tests `ffi` against a real shared library, which takes the lab's compiler.
class LoaderTest {
    @TempDir
    static Path folder;

    static String probe;

    @BeforeAll
    static void build() {
        probe = Gcc.standIn("probe", folder.resolve("libprobe.so.1")).toString();
    }

    @AfterEach
    void forgetSetting() {
        System.clearProperty("verbena.library.probe");
    }

    static NativeLibrary library(String... files) {
        return new NativeLibrary("probe", List.of(files), "install the probe package", Map.of());
    }

    @Test
    void theFirstCandidateThatLoadsIsUsed() {
        assertThat(library("libabsent.so.1", probe, "libc.so.6").load()).isEqualTo(probe);
    }

    @Test
    void oneErrorHasEveryReasonAndTheRemedy() throws IOException {
        Path text = Files.writeString(folder.resolve("libtext.so"), "x".repeat(200));
        CFunction declared = library("libabsent.so.1", text.toString()).function("int answer(void)");
        assertThat(declared.exists()).isFalse();
        assertThatThrownBy(declared::call)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll(
                        "libabsent.so.1: cannot open shared object file",
                        text + ": invalid ELF header",
                        "install the probe package",
                        "VERBENA_LIBRARY_PROBE");
    }

    @Test
    void theUsersSettingIsFinal() {
        System.setProperty("verbena.library.probe", "/absent/libprobe.so");
        assertThatThrownBy(library(probe)::load)
                .hasMessageContainingAll("/absent/libprobe.so", "correct or remove -Dverbena.library.probe");
    }

    @Test
    void aMissingFunctionTurnsOffOnlyItself() {
        NativeLibrary library = library(probe);
        CFunction missing = library.function("int newer(void)");
        assertThat(missing.exists()).isFalse();
        assertThatThrownBy(missing::call).hasMessageContaining(probe + " has no function newer");
        assertThat(library.function("int answer(void)").call()).isEqualTo(2);
    }

    @Test
    void aPinnedVersionIsUsedAndAnUnknownOneRefused() {
        NativeLibrary library = library(probe);
        assertThat(library.function("int answer(void)", "PROBE_1.0").call()).isEqualTo(1);
        assertThatThrownBy(library.function("int answer(void)", "PROBE_3.0")::call)
                .hasMessageContaining("no function answer of version PROBE_3.0");
    }

    @Test
    void withoutDlvsymTheDefaultVersionIsUsed() {
        System.setProperty("verbena.lab.withoutDlvsym", "true");
        try {
            assertThat(library(probe).function("int answer(void)", "PROBE_1.0").call())
                    .isEqualTo(2);
        } finally {
            System.clearProperty("verbena.lab.withoutDlvsym");
        }
    }

    @Test
    void errnoIsCaptured() {
        NativeLibrary library = library(probe);
        assertThat(library.function("int fail_with(int)").callForErrno(ENOMEM)).isEqualTo(-ENOMEM);
        assertThat(library.function("void *null_with(int)").callForErrno(EINVAL))
                .isEqualTo(-EINVAL);
        assertThatThrownBy(() -> Errno.check("mmap", -ENOMEM)).hasMessage("mmap: Cannot allocate memory");
    }

    @Test
    void argumentsOfEveryWidthArrive() {
        CFunction sum = library(probe).function("uint64_t sum(uint8_t, uint16_t, uint32_t, uint64_t)");
        assertThat(sum.call(200, 60_000, 4_000_000_000L, 1L << 40)).isEqualTo(60_200 + 4_000_000_000L + (1L << 40));
    }

    /// Loads a library that takes signals, and then lives on as a JVM would.
    static final class Victim {
        public static void main(String[] arguments) throws InterruptedException {
            CFunction takeSignals = library("libabsent.so.1").function("void take_signals(void)");
            SignalGuard.around(takeSignals::call);
            if (arguments.length > 0) {
                takeSignals.call();
            }
            RoutineSignals.provoke();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            System.out.println("alive");
            Thread.sleep(60_000);
        }
    }

    @Test
    void theJvmKeepsItsSignals() {
        var builder = new ProcessBuilder(new Jvm().command(Victim.class));
        builder.environment().put("VERBENA_LIBRARY_PROBE", probe);
        try (Child victim = new Child(builder)) {
            assertThat(victim.readLine()).isEqualTo("alive");
            victim.signal("TERM");
            assertThat(victim.finish()).isEqualTo(new Child.Result(143, "alive\nhook ran", ""));
        }
    }

    @Test
    void withoutTheGuardTheSameLibraryKillsTheJvm() {
        Jvm jvm = new Jvm().property("verbena.library.probe", probe);
        assertThat(jvm.run(Victim.class, "unguarded").status()).isEqualTo(111);
    }

    @Test
    void deniedNativeAccessNamesTheFlag() {
        assertThat(new Jvm().denyingNativeAccess().run(Victim.class).err())
                .contains("start it with --enable-native-access=ALL-UNNAMED")
                .doesNotContain("ExceptionInInitializerError");
    }
}
