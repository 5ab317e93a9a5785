package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.contract.Fault.Plan;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Libc.rlimit;
import dev.verbena.lab.Child;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Network;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/// The JVM that faults strike. It obeys lines on its standard input:
///
/// - `FAULT TRANSPORT SEED HOST PORT` dials, or listens if the port is 0. It prints `ready PORT`, then
///   `struck PHASE`, then `result` and how the conversation went.
/// - `end` says that the other side has finished.
final class Victim {
    private static final CFunction KILL = NativeLibrary.LIBC.function("int kill(int, int)");
    private static final CFunction DUP = NativeLibrary.LIBC.function("int dup(int)");
    private static final CFunction SETRLIMIT = NativeLibrary.LIBC.function("int setrlimit(int, void *)");
    private static final int SIGKILL = 9;
    private static final int SIGSTOP = 19;
    private static final int RLIMIT_NOFILE = 7;

    private final Plan plan;
    private Runnable repair = () -> {};

    private Victim(Plan plan) {
        this.plan = plan;
    }

    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Side side = null;
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            if (line.equals("end")) {
                side.otherHasFinished = true;
            } else {
                String[] words = line.split(" ", -1);
                Plan plan = new Plan(Fault.valueOf(words[0]), words[1], Long.parseLong(words[2]));
                side = new Victim(plan).start(words[3], Integer.parseInt(words[4]));
            }
        }
    }

    private Side start(String host, int port) {
        Side side = new Side(plan, port != 0, this::strike);
        new Thread(() -> {
                    System.out.println("ready " + (port == 0 ? side.listen(host) : port));
                    if (port != 0) {
                        side.dial(host, port);
                    }
                    Side.Result result = side.converse();
                    repair.run();
                    side.close();
                    System.out.println("result " + result.toLine());
                })
                .start();
        return side;
    }

    private void strike(Side side) {
        switch (plan.fault()) {
            case NONE -> {}
            case KILL, FREEZE -> {
                Runnable signal =
                        () -> KILL.call(ProcessHandle.current().pid(), plan.fault() == Fault.KILL ? SIGKILL : SIGSTOP);
                // From another thread it can land inside a copy, or while a provider holds a lock.
                if (plan.variant(4) < 2) {
                    signal.run();
                } else {
                    elsewhere(signal);
                }
            }
            case ABORT -> {
                Endpoint endpoint = side.traffic.endpoint;
                Runnable abort = endpoint == null ? side.worker::close : endpoint::abort;
                if (plan.variant(2) == 0) {
                    abort.run();
                } else {
                    elsewhere(abort);
                }
            }
            case CLOSE_IN_HANDLER -> closer(side).run();
            case CLOSE_FROM_THREAD -> elsewhere(closer(side));
            case NO_DESCRIPTORS -> lower(RLIMIT_NOFILE, descriptorAfter(plan.variant(6)));
            case NO_MEMLOCK -> lower(Libc.RLIMIT_MEMLOCK, plan.variant(8) * 100_000L);
            case LINK_DOWN -> {
                ip("link set lab0 down");
                repair = () -> ip("link set lab0 up && ip address replace 2001:db8::1/64 dev lab0 nodad");
            }
            case PACKET_LOSS, BLACKOUT -> {
                Network.drop(plan.fault() == Fault.BLACKOUT ? 100 : 5);
                repair = () -> Network.drop(0);
            }
        }
    }

    private Runnable closer(Side side) {
        Endpoint endpoint = side.traffic.endpoint;
        int what = plan.variant(3);
        return what == 0 && endpoint != null ? endpoint::close : what == 1 ? side.worker::close : side.fabric::close;
    }

    private void elsewhere(Runnable action) {
        CompletableFuture<Void> running = CompletableFuture.runAsync(action, task -> new Thread(task).start());
        repair = running::join;
    }

    /// Returns the limit that leaves some descriptors free.
    private static long descriptorAfter(int free) {
        long[] taken = LongStream.generate(() -> DUP.call(0)).limit(free + 1L).toArray();
        LongStream.of(taken).forEach(Libc.close::call);
        return taken[free];
    }

    private void lower(int resource, long limit) {
        MemorySegment limits = Arena.ofAuto().allocate(rlimit.SIZE, 8);
        assertThat(Libc.getrlimit.call(resource, limits.address())).isZero();
        LongConsumer set = soft -> {
            limits.set(JAVA_LONG, 0, soft);
            assertThat(SETRLIMIT.call(resource, limits.address())).isZero();
        };
        long before = limits.get(JAVA_LONG, 0);
        set.accept(limit);
        repair = () -> set.accept(before);
    }

    private static void ip(String arguments) {
        if (!Guest.isInside()) {
            throw new IllegalStateException("links are taken down only in the guest");
        }
        Child.run(List.of("sh", "-c", "ip " + arguments)).successfully();
    }
}
