package dev.verbena.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Fabric;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AbsenceTest {
    @ParameterizedTest
    @CsvSource({
        "UNUSED=1, absent.so, libcuda could not be loaded",
        "HOST_CUDA_VERSION=10020, , 'has CUDA 10.2, and Verbena needs 11.0; install a newer driver'",
        "HOST_CUDA_GPUS=0, , CUDA_ERROR_NO_DEVICE (100); this process sees no GPU"
    })
    void aHostWithoutAGpuGetsOneSentenceAndAllElseWorks(String variable, String library, String expected) {
        List<String> command = new ArrayList<>(List.of("env", variable));
        command.addAll(new Jvm()
                .quickStart()
                .property("verbena.library.cuda", library == null ? Gpus.standIn() : library)
                .command(Probe.class));

        List<String> lines = Child.run(command).successfully().lines().toList();

        assertThat(lines.getFirst()).contains(expected);
        assertThat(lines).containsExactly(lines.getFirst(), lines.getFirst(), "[] 8");
    }

    static final class Probe {
        private Probe() {}

        public static void main(String[] arguments) {
            System.out.println(Cuda.unavailability());
            System.out.println(catchThrowable(() -> Cuda.open(0)).getMessage());
            try (Fabric fabric = Fabric.builder().transports("shm", "tcp").open()) {
                System.out.println(Cuda.devices() + " " + fabric.allocate(8).size());
            }
        }
    }
}
