package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.TransportException;
import dev.verbena.contract.Fault.Plan;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/// Holds conversations with a [Victim], each with one fault, and checks the two accounts against each other.
///
/// It prints a line for each: `fault`, and then the fault, the transport, the phase and how it ended here.
final class FaultRun implements AutoCloseable {
    private final List<String> victimCommand;
    private final String ourHost;
    private final String victimHost;
    private Child victim;

    /// @param wrapper the command that the victim runs under
    FaultRun(String ourHost, String victimHost, List<String> wrapper) {
        this.ourHost = ourHost;
        this.victimHost = victimHost;
        victimCommand = Stream.concat(wrapper.stream(), new Jvm().command(Victim.class).stream())
                .toList();
    }

    /// Takes `TRANSPORTS FAULTS COUNT OUR-HOST VICTIM-HOST`, and then the victim's wrapper. Lists have commas.
    public static void main(String[] arguments) {
        try (FaultRun run =
                new FaultRun(arguments[3], arguments[4], List.of(arguments).subList(5, arguments.length))) {
            run.play(arguments[0], arguments[1], Integer.parseInt(arguments[2]));
        }
    }

    /// Goes round the faults, and within that round the transports.
    void play(String transports, String faults, int count) {
        String[] names = transports.split(",", -1);
        String[] kinds = faults.split(",", -1);
        long first = Long.getLong("verbena.lab.faults.seed", 1);
        for (int i = 0; i < count; i++) {
            Plan plan =
                    new Plan(Fault.valueOf(kinds[i / names.length % kinds.length]), names[i % names.length], first + i);
            try {
                System.out.println("fault " + plan.fault() + " " + plan.transport() + " " + play(plan));
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError(plan + ", with the victim " + victim, e);
            }
        }
    }

    @Override
    public void close() {
        if (victim != null) {
            victim.close();
        }
    }

    private String play(Plan plan) {
        victim = victim == null ? Child.start(victimCommand) : victim;
        try (Side side = new Side(plan, !plan.victimDials(), null)) {
            String place = plan.victimDials() ? ourHost + " " + side.listen(ourHost) : victimHost + " 0";
            victim.writeLine(plan.fault() + " " + plan.transport() + " " + plan.seed() + " " + place);
            int port = Integer.parseInt(PeerProcess.next(victim, "ready "));
            if (!plan.victimDials()) {
                side.dial(victimHost, port);
            }
            AtomicReference<String> phase = new AtomicReference<>();
            var theirs = CompletableFuture.supplyAsync(() -> follow(plan, phase), task -> new Thread(task).start())
                    .whenComplete((_, _) -> side.otherHasFinished = true);
            Side.Result ours = side.converse();
            if (plan.fault() == Fault.KILL) {
                tellOfTheEnd();
                theirs.join();
                assertThat(victim.finish().status()).isEqualTo(128 + 9);
                victim = null;
            } else {
                victim.writeLine("end");
                compare(plan, ours, theirs.join(), side.traffic.cause);
            }
            return phase.get() + " " + ours.ending();
        }
    }

    private void tellOfTheEnd() {
        try {
            victim.writeLine("end");
        } catch (UncheckedIOException alreadyDead) {
            assertThat(victim.finish().status()).isNotZero();
        }
    }

    private Side.Result follow(Plan plan, AtomicReference<String> phase) {
        phase.set(PeerProcess.next(victim, "struck "));
        if (plan.fault() == Fault.KILL) {
            victim.finish();
            return null;
        }
        if (plan.fault() == Fault.FREEZE) {
            awaitStop();
            LockSupport.parkNanos(plan.timeout().toNanos() * (plan.variant(4) % 2 == 0 ? 1 : 15) / 10);
            victim.signal("CONT");
        }
        return Side.Result.parse(PeerProcess.next(victim, "result "));
    }

    private void awaitStop() {
        try {
            while (!Files.readString(Path.of("/proc/" + victim.pid() + "/stat")).contains(") T ")) {
                LockSupport.parkNanos(1_000_000);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void compare(Plan plan, Side.Result ours, Side.Result theirs, TransportException cause) {
        String both = ours + " and " + theirs + ", " + cause;
        if (ours.ending().equals("closed") || theirs.ending().equals("closed")) {
            assertThat(List.of(ours.sent(), ours.received()))
                    .as(both)
                    .containsExactly(theirs.received(), theirs.sent());
        }
        if (plan.isHarmless() && (plan.phase() != Fault.Phase.CONNECT || plan.fault() == Fault.NONE)) {
            assertThat(List.of(ours.ending(), theirs.ending())).as(both).containsOnly("closed");
        }
    }
}
