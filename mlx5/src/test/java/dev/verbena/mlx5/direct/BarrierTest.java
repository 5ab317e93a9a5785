package dev.verbena.mlx5.direct;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BarrierTest {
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
