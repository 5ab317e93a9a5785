package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.GpuPrograms;
import dev.verbena.bench.peers.Programs;
import java.util.ArrayList;
import java.util.List;

/// A GPU's copies, regions and streams, beside CUDA in C. On `tcp` the peer is Verbena itself, with host memory.
public final class GpuSuite {
    private static final String NAME = "gpu";

    private GpuSuite() {}

    public static List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        Program shm = GpuPrograms.verbena("shm", "gpu:shm");
        for (Mode mode : List.of(Mode.WRITE, Mode.READ)) {
            rows.add(new Row.Paired(
                    new Workload(NAME, mode, 64 << 20),
                    GpuPrograms.verbena("pinned", "pinned"),
                    GpuPrograms.c("c", "pinned")));
            for (int size : List.of(1 << 20, 256 << 20)) {
                rows.add(new Row.Paired(new Workload(NAME, mode, size), shm, GpuPrograms.c("c", "ipc")));
                rows.add(new Row.Paired(new Workload(NAME, mode, size), shm, GpuPrograms.c("c-queued", "ipc-queued")));
            }
            rows.add(new Row.Paired(
                    new Workload(NAME, mode, 16 << 20),
                    GpuPrograms.verbena("staged", "gpu:tcp"),
                    Programs.verbena("tcp")));
        }
        rows.add(new Row.Paired(
                new Workload(NAME, Mode.QUEUE, 8),
                GpuPrograms.verbena("mlx5", "stream"),
                GpuPrograms.c("c", "stream")));
        return rows;
    }
}
