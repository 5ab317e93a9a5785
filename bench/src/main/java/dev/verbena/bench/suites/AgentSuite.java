package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/// NIO programs with the agent, beside the same programs without it.
public final class AgentSuite {
    private static final String NAME = "agent";
    private static final int IDLE = 10_000;
    private static final Program PLAIN = selector("plain", false, false);
    private static final Program AGENT = selector("both", true, true);

    private AgentSuite() {}

    public static List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        for (Workload workload :
                List.of(new Workload(NAME, Mode.PINGPONG, 64), new Workload(NAME, Mode.STREAM, 64 << 10))) {
            rows.add(new Row.Paired(workload, AGENT, PLAIN));
            rows.add(new Row.Paired(workload, selector("server-only", true, false), PLAIN));
            rows.add(new Row.Paired(workload, selector("client-only", false, true), PLAIN));
        }
        rows.add(new Row.Paired(new Workload(NAME + "/connections", Mode.PINGPONG, 100), AGENT, PLAIN));
        rows.add(new Row.Single(NAME + "/idle/quiet", options -> idle(1, options)));
        rows.add(new Row.Single(NAME + "/idle/moved", options -> idle(40, options)));
        rows.add(new Row.Single(NAME + "/kafka", KafkaComparison::measure));
        return rows;
    }

    static Jvm jvm(boolean agent, Options options) {
        Jvm jvm = new Jvm().option("-Xmx256m");
        (agent ? options.ourFlags() : options.peerFlags()).forEach(jvm::option);
        return agent ? jvm.option("-javaagent:" + Lab.root().resolve("nio/target/verbena-agent.jar")) : jvm;
    }

    private static Program selector(String name, boolean atServer, boolean atClient) {
        return new Program(
                name,
                name,
                (workload, options) -> new ProcessPair(
                        Programs.command(jvm(atServer, options)),
                        Programs.command(jvm(atClient, options)),
                        workload.suite().replace(NAME, "selector").replace('/', ':'),
                        workload,
                        options));
    }

    /// With many echoes, each connection moves before it falls silent.
    private static List<Figure> idle(int echoes, Options options) throws IOException {
        long plain = residentKibibytes(false, echoes, options);
        return List.of(new Figure(
                "More resident memory for each of 10,000 idle connections, KiB",
                (double) (residentKibibytes(true, echoes, options) - plain) / IDLE));
    }

    private static long residentKibibytes(boolean agent, int echoes, Options options) throws IOException {
        Jvm jvm = jvm(agent, options).property("idle", IDLE).property("echoes", echoes);
        List<String> command = Programs.command(echoes > 1 ? jvm.property("verbena.nio.after", 1) : jvm);
        try (ProcessPair pair = new ProcessPair(command, "selector", new Workload(NAME, Mode.PINGPONG, 64), options)) {
            pair.run(1);
            return FootprintSuite.status(pair.clientPid(), "VmRSS:");
        }
    }
}
