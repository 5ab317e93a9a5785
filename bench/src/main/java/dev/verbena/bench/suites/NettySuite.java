package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import java.util.ArrayList;
import java.util.List;

/// The Netty transport beside Netty's own, bare and under gRPC.
public final class NettySuite {
    private NettySuite() {}

    public static List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        for (String framework : List.of("netty", "grpc")) {
            Program shm = Programs.netty(framework, "shm");
            Program epoll = Programs.netty(framework, "epoll");
            for (Workload workload : List.of(
                    new Workload(framework, Mode.PINGPONG, 64), new Workload(framework, Mode.STREAM, 64 << 10))) {
                rows.add(new Row.Paired(workload, shm, epoll));
                rows.add(new Row.Paired(workload, Programs.netty(framework, "shm-spinning"), epoll));
                if (framework.equals("netty")) {
                    rows.add(new Row.Paired(
                            workload, Programs.netty(framework, "tcp"), Programs.netty(framework, "nio")));
                }
            }
            if (framework.equals("netty")) {
                rows.add(new Row.Paired(new Workload(framework, Mode.BUSY, 64), shm, epoll));
            }
        }
        return rows;
    }
}
