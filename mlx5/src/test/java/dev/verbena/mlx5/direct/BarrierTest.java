package dev.verbena.mlx5.direct;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BarrierTest {
    static final class Report {
        private Report() {}

        static void main() {
            System.out.println(Barrier.FENCES_LINES);
        }
    }

    @Test
    void blueFlameIsFencedWhereATakeOverFencesNothing(@TempDir Path folder) {
        List<String> command = new ArrayList<>(List.of(
                "strace",
                "-f",
                "-o",
                folder.resolve("trace").toString(),
                "--trace=membarrier",
                "--inject=membarrier:error=ENOSYS"));
        command.addAll(new Jvm().quickStart().command(Report.class));

        assertThat(Child.run(command).successfully()).isEqualTo("true");
    }

    @ParameterizedTest
    @CsvSource({"aarch64, dsb st", "x86_64, sfence"})
    void theStubIsWhatTheAssemblerMakes(String processor, String instruction, @TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("stub.s"), instruction + "\nret\n");
        String tools = processor + "-linux-gnu-";

        Child.run(List.of(
                        "env",
                        "-C",
                        folder.toString(),
                        "sh",
                        "-c",
                        tools + "as stub.s && " + tools + "objcopy -O binary -j .text a.out code"))
                .successfully();

        assertThat(HexFormat.of().formatHex(Files.readAllBytes(folder.resolve("code"))))
                .isEqualTo(processor.equals("aarch64") ? Barrier.AARCH64 : Barrier.X86_64);
    }
}
