package dev.verbena.contract;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.contract.Fault.Phase;
import dev.verbena.contract.Fault.Plan;
import dev.verbena.lab.Guest;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/// One JVM's part in a conversation, with a fabric of its own. A victim's is struck at the planned point.
final class Side implements AutoCloseable {
    /// How a side's conversation went.
    ///
    /// @param ending `closed`, `unconnected` or a kind of failure
    record Result(String ending, long sent, long received, long completed) {
        static Result parse(String line) {
            String[] words = line.split(" ", -1);
            return new Result(words[0], Long.parseLong(words[1]), Long.parseLong(words[2]), Long.parseLong(words[3]));
        }

        String toLine() {
            return ending + " " + sent + " " + received + " " + completed;
        }
    }

    final Fabric fabric;
    final Worker worker;
    final Traffic traffic;
    volatile boolean otherHasFinished;

    private final Plan plan;
    private Consumer<Side> strike;
    private int steps;

    /// @param strike null for the side that is left alone
    Side(Plan plan, boolean dialer, Consumer<Side> strike) {
        this.plan = plan;
        this.strike = strike;
        Fabric.Builder options = Fabric.builder()
                .transports(plan.transport())
                .connectTimeout(plan.timeout())
                .stallTimeout(plan.timeout())
                .closeTimeout(plan.timeout())
                .livenessTimeout(Duration.ofSeconds(plan.fault() == Fault.BLACKOUT ? 2 : 15));
        String device = System.getProperty("verbena.lab.contract.peerDevice");
        fabric = (device == null || strike == null ? options : options.device(device)).open();
        worker = fabric.newWorker();
        traffic = new Traffic(dialer, this::step);
    }

    int listen(String host) {
        return worker.listen(new InetSocketAddress(host, 0), request -> {
                    traffic.endpoint = worker.accept(request, traffic);
                    step();
                })
                .address()
                .getPort();
    }

    void dial(String host, int port) {
        traffic.endpoint = worker.connect(new InetSocketAddress(host, port), traffic);
    }

    Result converse() {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(Guest.isInside() ? 120 : 50);
        stepOutsideHandlers();
        while (worker.isOpen() && !traffic.closed && (traffic.endpoint != null || !otherHasFinished)) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("it hangs in " + phase() + ": "
                        + (traffic.endpoint == null ? "" : traffic.endpoint.counters()));
            }
            if (worker.await(Duration.ofMillis(5)) > 0 && phase() != Phase.TRANSFER) {
                stepOutsideHandlers();
            }
        }
        // A conversation that ended early still gets its fault.
        strikeNow();
        // Another thread may be closing, and running the last handlers.
        worker.close();
        if (traffic.violation != null || (traffic.endpoint != null && !traffic.closed)) {
            throw new AssertionError("a rule was broken, or onClosed never came", traffic.violation);
        }
        String ending =
                traffic.cause != null ? traffic.cause.kind().name() : traffic.connected ? "closed" : "unconnected";
        return new Result(ending, traffic.sent, traffic.received, traffic.completed);
    }

    @Override
    public void close() {
        fabric.close();
    }

    private Phase phase() {
        return !traffic.connected ? Phase.CONNECT : traffic.endpoint.isConnected() ? Phase.TRANSFER : Phase.CLOSE;
    }

    private void stepOutsideHandlers() {
        if (plan.fault() != Fault.CLOSE_IN_HANDLER) {
            step();
        }
    }

    /// If the planned phase ends before its point, the strike comes at the next step.
    private void step() {
        int order = phase().compareTo(plan.phase());
        if (order > 0 || (order == 0 && steps++ >= plan.point())) {
            strikeNow();
        }
    }

    private void strikeNow() {
        if (strike != null) {
            Consumer<Side> once = strike;
            strike = null;
            System.out.println("struck " + phase());
            once.accept(this);
        }
    }
}
