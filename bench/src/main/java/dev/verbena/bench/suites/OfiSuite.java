package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Lab;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/// The `ofi` API and the `ofi:tcp` transport beside C, on the system's libfabric and on 2.x.
public final class OfiSuite {
    private final List<Row> rows = new ArrayList<>();
    private final String name;
    private final Supplier<String> libfabric;

    private OfiSuite(String name, Supplier<String> libfabric) {
        this.name = name;
        this.libfabric = libfabric;
        for (String provider : List.of("tcp", "shm")) {
            String library = "tagged:" + provider;
            add(Mode.PINGPONG, 8, library, library, library);
            add(Mode.PINGPONG, 64 << 10, library, library, library);
        }
        addTransport(Mode.PINGPONG, 8);
        addTransport(Mode.STREAM, 8);
        addTransport(Mode.READ, 1 << 20);
        addTransport(Mode.WRITE, 1 << 20);
    }

    public static List<Row> rows() {
        List<Row> rows = new OfiSuite("ofi/system", () -> "libfabric.so.1").rows;
        if (Lab.hasLibfabric2()) {
            rows.addAll(new OfiSuite("ofi/2.x", Lab::libfabric2).rows);
        }
        return rows;
    }

    private void addTransport(Mode mode, int size) {
        add(mode, size, "ofi:tcp", "verbena:ofi:tcp", "msg:tcp");
    }

    private void add(Mode mode, int size, String ourName, String ourLibrary, String cLibrary) {
        Workload workload = new Workload(name, mode, size);
        Program ours = Programs.onLibfabric(ourName, ourLibrary, libfabric);
        rows.add(new Row.Paired(workload, ours, Programs.libfabric("c", cLibrary, libfabric, false)));
        rows.add(new Row.Paired(workload, ours, Programs.libfabric("c-threaded", cLibrary, libfabric, true)));
    }
}
