package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Lab;
import java.util.ArrayList;
import java.util.List;

/// The built-in transports beside every other way between two processes.
public final class MessageSuite {
    public static final String NAME = "core";

    private static final Program SHM = Programs.verbena("shm");
    private static final Program TCP = Programs.verbena("tcp");
    private static final Program AERON = Programs.aeron("offer");
    private static final Program AERON_CLAIM = Programs.aeron("claim");
    private static final Program UCX = Programs.ucx("tag");
    private static final Program UCX_AM = Programs.ucx("am");
    private static final Program JUCX = Programs.jucx();
    private static final Program LIBFABRIC = Programs.libfabric("libfabric", "tagged:shm", Lab::libfabric2, false);
    private static final Program UNIX = Programs.plain("unix", "Unix domain socket");
    private static final Program NIO = Programs.plain("nio", "NIO on loopback");
    private static final Program MEMCPY = Programs.plain("memcpy", "memcpy");

    private final List<Row> rows = new ArrayList<>();

    private MessageSuite() {}

    public static List<Row> rows() {
        MessageSuite suite = new MessageSuite();
        for (int size : List.of(8, 256, 4 << 10, 64 << 10)) {
            suite.addMessages(new Workload(NAME, Mode.PINGPONG, size));
            suite.addMessages(new Workload(NAME, Mode.STREAM, size));
        }
        Workload smallPingPong = new Workload(NAME, Mode.PINGPONG, 8);
        suite.add(smallPingPong, Programs.crowded("shm"), SHM);
        suite.add(smallPingPong, Programs.crowded("tcp"), TCP);
        Workload batch = new Workload(NAME, Mode.BATCH, 8);
        suite.add(batch, SHM, AERON_CLAIM, Programs.aeron("block"), Programs.aeron("block-poll"));
        for (Mode mode : List.of(Mode.READ, Mode.WRITE)) {
            Workload workload = new Workload(NAME, mode, 1 << 20);
            suite.add(workload, SHM, MEMCPY, UCX);
            suite.add(workload, TCP, NIO);
        }
        return suite.rows;
    }

    private void addMessages(Workload workload) {
        add(workload, SHM, AERON);
        if (workload.size() == Long.BYTES) {
            add(workload, SHM, AERON_CLAIM);
        }
        add(workload, SHM, UCX, UCX_AM, JUCX, LIBFABRIC, UNIX);
        add(workload, TCP, NIO);
    }

    private void add(Workload workload, Program ours, Program... peers) {
        for (Program peer : peers) {
            rows.add(new Row.Paired(workload, ours, peer));
        }
    }
}
