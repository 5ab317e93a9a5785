package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Where the fence comes from when another thread takes a worker over, as strace sees it.
class HandOverTest {
    @TempDir
    Path folder;

    static final class TakeOver {
        public static void main(String[] arguments) {
            try (Fabric fabric = Fabric.builder().transports("tcp").open()) {
                Worker worker = fabric.newWorker();
                CompletableFuture.runAsync(worker::poll, Thread.ofPlatform()::start)
                        .join();
            }
        }
    }

    private Path trace(String... options) {
        Path trace = folder.resolve("trace");
        List<String> command = new ArrayList<>(List.of("strace", "-f", "-o", trace.toString(), "--trace=membarrier"));
        command.addAll(List.of(options));
        command.addAll(new Jvm().command(TakeOver.class));
        Child.run(command).successfully();
        return trace;
    }

    @Test
    void theKernelFencesTheHolder() {
        assertThat(trace()).content().containsPattern("membarrier\\(MEMBARRIER_CMD_PRIVATE_EXPEDITED.* = 0");
    }

    @Test
    void aKernelThatRefusesIsNotAskedAgain() {
        assertThat(trace("--inject=membarrier:error=ENOSYS"))
                .content()
                .contains("(INJECTED)")
                .doesNotContain("PRIVATE_EXPEDITED");
    }
}
