package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.TransportException.Kind;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WorkerTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final DefaultWorker worker =
            (DefaultWorker) lab.worker(Loopback.builder().transports("tcp").closeTimeout(Duration.ofMinutes(1)));

    private static void onNewThread(Runnable task) {
        CompletableFuture.runAsync(task, Thread.ofPlatform()::start).join();
    }

    @Test
    void aWorkerThatStopsSpinningSeesANewClientAtItsNextPoll() throws IOException, InterruptedException {
        Server server = new Server(worker);
        for (int round = 1; round <= 3; round++) {
            for (int i = 0; i < 50_000 + 11 * round; i++) {
                worker.poll();
            }
            new Socket(server.address.getAddress(), server.address.getPort()).close();
            Thread.sleep(30);
            worker.poll();
            assertThat(server.turnedAway).hasSize(round);
        }
    }

    @Test
    void theCoarseClockFollowsThePreciseOne() throws InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(30);
        assertThat(worker.coarseNanos()).isBetween(start, System.nanoTime());
    }

    @Test
    void aSecondDeadlineOfOneEndpointIsNotChargedForTheTimeBeforeIt() {
        End end = lab.connect(worker, new Server(lab.worker(Loopback.builder())));
        // The peer is no longer polled, so it never confirms the close.
        end.endpoint.send(new byte[8]);
        worker.advanceTime(Duration.ofMinutes(2));
        end.endpoint.close();
        worker.poll();
        worker.poll();
        assertThat(end.closed).isFalse();
        worker.advanceTime(Duration.ofSeconds(61));
        worker.poll();
        assertThat(end.cause.kind()).isEqualTo(Kind.TIMED_OUT);
    }

    @Test
    void aTaskThatThrowsLosesNoOtherTask() {
        List<String> ran = new ArrayList<>();
        worker.post(() -> {
            throw new StackOverflowError("staged");
        });
        worker.post(() -> ran.add("second"));
        assertThatThrownBy(worker::poll).hasMessage("staged");
        worker.poll();
        assertThat(ran).containsExactly("second");
    }

    @Test
    void anExplicitSpinEndsAtTheTimeoutAtAWakeUpAndAtAnInterrupt() {
        Duration forEver = Duration.ofDays(1);
        assertThat(worker.await(Duration.ofMillis(1), forEver)).isZero();
        for (Runnable ender : List.<Runnable>of(worker::wakeUp, Thread.currentThread()::interrupt)) {
            CompletableFuture.delayedExecutor(10, TimeUnit.MILLISECONDS).execute(ender);
            assertThat(worker.await(forEver, forEver)).isZero();
        }
        assertThat(Thread.interrupted()).isTrue();
        assertThatThrownBy(() -> worker.await(forEver, Duration.ofNanos(-1))).hasMessageContaining("negative");
    }

    @Test
    void everyThreadButTheCloserGetsOneQuietPoll() {
        worker.poll();
        worker.close();
        assertThatThrownBy(worker::poll).hasMessage("the worker is closed");
        for (int i = 0; i < 2; i++) {
            onNewThread(() -> {
                assertThat(worker.poll()).isZero();
                assertThatThrownBy(worker::poll).hasMessage("the worker is closed");
            });
        }
    }
}
