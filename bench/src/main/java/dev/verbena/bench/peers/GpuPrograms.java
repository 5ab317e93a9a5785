package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Round;
import dev.verbena.bench.harness.RunningProgram;
import dev.verbena.bench.harness.Workload;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import java.util.List;

/// The programs that use a GPU, or the stand-in for one.
public final class GpuPrograms {
    private GpuPrograms() {}

    /// `pinned`, `stream`, or `gpu:TRANSPORT` for the transport API between two GPU regions.
    public static Program verbena(String name, String library) {
        return new Program(name, "Verbena, " + library, (workload, options) -> {
            Jvm jvm = new Jvm().property("verbena.library.cuda", options.isGpuReal() ? "libcuda.so.1" : Gpus.standIn());
            return launch(Programs.command(Programs.ourJvm(jvm, options)), library, workload, options);
        });
    }

    /// A library of `cuda_peer.c`.
    public static Program c(String name, String library) {
        return new Program(name, "CUDA, C, " + library, (workload, options) -> {
            String program = Programs.compile(
                    "cuda_peer",
                    "-isystem" + Gpus.header().getParent(),
                    options.isGpuReal() ? "-l:libcuda.so.1" : Gpus.standIn(),
                    "-libverbs",
                    "-lmlx5");
            return launch(List.of(program), library, workload, options);
        });
    }

    /// Queuing is the processor's and the driver's work alone, so the model serves as its adapter.
    private static RunningProgram launch(List<String> command, String library, Workload workload, Options options) {
        if (workload.mode() != Mode.QUEUE) {
            return new ProcessPair(command, library, workload, options);
        }
        Model model = new Model("ib");
        ProcessPair pair = new ProcessPair(model.inside(command), library, workload, options);
        return new RunningProgram() {
            @Override
            public Round run(long operations) {
                return pair.run(operations);
            }

            @Override
            public void close() {
                try (model) {
                    pair.close();
                }
            }
        };
    }
}
