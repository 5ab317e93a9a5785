package dev.verbena.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.ffi.Pages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LimitsTest {
    /// Maps pages until it is refused, and then once more after freeing one.
    static final class Mapper {
        public static void main(String[] arguments) throws IOException {
            Pages last = new Pages(1);
            try {
                while (true) {
                    last = new Pages(1);
                }
            } catch (IOException refused) {
                last.free();
                new Pages(1).free();
                System.out.println(refused.getMessage());
            }
        }
    }

    @Test
    void mappingsAreRefusedWhileTheJvmStillHasRoom() throws IOException {
        String limit = Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).getFirst();
        assumeTrue(Long.parseLong(limit) < 2_000_000, "this host's limit is out of reach");

        assertThat(new Jvm().quickStart().run(Mapper.class).successfully())
                .contains("raise the sysctl vm.max_map_count");
    }
}
