package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// An `Error` may fail an endpoint, but must never lose a message quietly. Each run has a JVM of its own.
@Tag("runs-once")
class ErrorsTest {
    /// Two ends on one thread. The receiver checks that its messages count up.
    static final class Trial extends Client {
        private static Object[] hog;

        final Worker sender;
        final Worker receiver;
        final Client sending = new Client();
        final MemorySegment message = Arena.ofAuto().allocate(30_000);
        int sent;
        int received;
        boolean disordered;
        boolean greedy;

        Trial(Fabric fabric) {
            sender = fabric.newWorker();
            receiver = fabric.newWorker();
            InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            Listener listener = receiver.listen(any, request -> receiver.accept(request, this));
            sending.endpoint = sender.connect(listener.address(), sending);
            pollUntil(() -> connected && sending.connected);
            // Every class is loaded while there is room for that.
            pollUntil(() -> send() >= 100);
        }

        public static void main(String[] transports) {
            for (String transport : transports) {
                try (Fabric fabric = Fabric.builder().transports(transport).open()) {
                    new Trial(fabric).aHandlerFillsTheHeap();
                    // Each leaves a different amount of room.
                    for (int round = 0; round < 4; round++) {
                        new Trial(fabric).theHeapIsFullWhilePaused();
                    }
                    for (int frames = 0; frames < 10; frames++) {
                        new Trial(fabric).theStackEndsInASend(frames);
                    }
                    aDrainedBacklogKeepsNoHeap(fabric);
                }
            }
        }

        private static void aDrainedBacklogKeepsNoHeap(Fabric fabric) {
            Trial trial = new Trial(fabric);
            var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
            trial.pollUntil(() -> trial.received == trial.sent);
            long before = threads.getCurrentThreadAllocatedBytes();
            trial.endpoint.pause();
            for (int i = 0; i < 8; i++) {
                trial.send();
                trial.poll();
            }
            trial.endpoint.resume();
            trial.poll();
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(150_000);
            trial.finish();
        }

        private static void fillHeap() {
            while (true) {
                hog = new Object[] {hog, new long[8]};
            }
        }

        @Override
        public void onMessage(Endpoint source, Message arrived) {
            if (greedy) {
                fillHeap();
            }
            disordered |= arrived.getInt(0) != received++;
        }

        private void aHandlerFillsTheHeap() {
            greedy = true;
            send();
            for (int i = 0; i < 100_000 && hog == null; i++) {
                pollSurviving();
            }
            hog = null;
            finish();
            assertThat(cause.kind()).isEqualTo(Kind.HANDLER);
            assertThat(cause).hasCauseInstanceOf(OutOfMemoryError.class);
        }

        private void theHeapIsFullWhilePaused() {
            endpoint.pause();
            send();
            send();
            sender.poll();
            try {
                fillHeap();
            } catch (OutOfMemoryError full) {
                pollSurviving();
                pollSurviving();
            }
            hog = null;
            endpoint.resume();
            finish();
        }

        /// Tries a send at every depth from the stack's end, until some have been accepted.
        private void theStackEndsInASend(int more) {
            pollUntil(() -> received == sent);
            descend(sent + 1 + more);
            finish();
        }

        @SuppressWarnings("InfiniteRecursion")
        private void descend(int enough) {
            try {
                descend(enough);
            } catch (StackOverflowError end) {
                // This frame tries next.
            }
            if (sent < enough) {
                send();
            }
        }

        private int send() {
            message.set(JAVA_INT, 0, sent);
            if (sending.endpoint.isConnected() && sending.endpoint.send(message)) {
                sent++;
            }
            return sent;
        }

        private void finish() {
            sending.endpoint.close();
            pollUntil(() -> closed && sending.closed);
            assertThat(disordered).isFalse();
            if (received != sent) {
                assertThat(Stream.of(cause, sending.cause))
                        .as("%d of %d arrived", received, sent)
                        .doesNotContainNull()
                        .anyMatch(failure -> failure.getCause() instanceof VirtualMachineError);
            }
        }

        private void poll() {
            sender.poll();
            receiver.poll();
        }

        private void pollSurviving() {
            try {
                poll();
            } catch (OutOfMemoryError survived) {
                // As a server's loop might.
            }
        }

        private void pollUntil(BooleanSupplier condition) {
            while (!condition.getAsBoolean()) {
                poll();
            }
        }
    }

    @Test
    void theStateStaysWholeOrTheEndpointFailsWithTheCause() {
        Child.Result result = new Jvm().option("-Xmx24m").run(Trial.class, "shm", "tcp", "ofi:tcp");

        assertThat(result.status()).as(result.err()).isZero();
    }
}
