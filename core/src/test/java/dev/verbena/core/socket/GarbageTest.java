package dev.verbena.core.socket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Worker;
import dev.verbena.lab.Allocations;
import dev.verbena.lab.Jvm;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class GarbageTest {
    /// Prints the garbage of a thousand round trips over `tcp`.
    static final class PingPong {
        public static void main(String[] arguments) {
            try (Fabric fabric = Fabric.builder().transports("tcp").open()) {
                Worker worker = fabric.newWorker();
                MemorySegment ball = fabric.allocate(8).segment();
                AtomicInteger returned = new AtomicInteger();
                Listener listener = worker.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                        request -> worker.accept(request, (client, _) -> client.send(ball)));
                Endpoint server = worker.connect(listener.address(), (_, _) -> returned.incrementAndGet());
                System.out.println(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 1000; i++) {
                        returned.set(0);
                        while (!server.send(ball)) {
                            worker.poll();
                        }
                        while (returned.get() == 0) {
                            worker.poll();
                        }
                    }
                }));
            }
        }
    }

    /// Whether C2 inlines a call, and so can remove its objects, differs from one program to the next.
    @Test
    void theSocketPathMakesNoneEvenWithoutEscapeAnalysis() {
        assertThat(new Jvm().option("-XX:-DoEscapeAnalysis").run(PingPong.class).successfully())
                .isEqualTo("0");
    }
}
