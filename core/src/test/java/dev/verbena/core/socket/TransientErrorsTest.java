package dev.verbena.core.socket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Errors that Linux's manual says to try again after, injected by strace.
class TransientErrorsTest {
    /// Connects to itself, and prints the transport or what the listener complained of.
    static final class Connect {
        public static void main(String[] arguments) {
            try (Fabric fabric = Fabric.open()) {
                Worker worker = fabric.newWorker();
                Listener listener = worker.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), new ListenerHandler() {
                            @Override
                            public void onRequest(ConnectionRequest request) {
                                worker.accept(request, (_, _) -> {});
                            }

                            @Override
                            public void onTurnedAway(TransportException cause) {
                                System.out.println(cause.getMessage());
                            }
                        });
                Endpoint endpoint = worker.connect(listener.address(), (_, _) -> {});
                while (!endpoint.isConnected()) {
                    worker.await(Duration.ofSeconds(1));
                }
                System.out.println(endpoint.lane(Lane.Role.MESSAGES).transport());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"accept4, EHOSTUNREACH", "fchmod, EINTR"})
    void oneIsNoFailure(String call, String error, @TempDir Path folder) {
        Path trace = folder.resolve("trace");
        List<String> command = new ArrayList<>(List.of("strace", "-f", "-o", trace.toString(), "-e", "trace=" + call));
        command.add("--inject=" + call + ":error=" + error + ":when=1");
        command.addAll(new Jvm().command(Connect.class));

        assertThat(Child.run(command).successfully()).isEqualTo("shm");
        assertThat(trace).content().contains("(INJECTED)");
    }
}
