package dev.verbena.core.handshake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.worker.DefaultWorker;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// An `Error` while a listener deals with a client costs that client, which hears of it at once, and nothing else.
class ListenerErrorsTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final DefaultWorker worker =
            (DefaultWorker) lab.worker(Loopback.builder().transports("tcp").connectTimeout(Duration.ofHours(1)));
    private boolean thrown;

    private End connect(InetSocketAddress address) {
        End end = new End();
        worker.connect(address, end);
        return end;
    }

    /// Wraps a listener so that one method of its first client throws once, after it has done its work.
    private TcpListener failingAt(String name, TcpListener listener) {
        ClassLoader loader = getClass().getClassLoader();
        return (TcpListener) Proxy.newProxyInstance(loader, new Class<?>[] {TcpListener.class}, (_, call, given) -> {
            Object result = call.invoke(listener, given);
            if (!(result instanceof TcpSocket client) || thrown) {
                return result;
            }
            return Proxy.newProxyInstance(loader, new Class<?>[] {TcpSocket.class}, (_, method, arguments) -> {
                Object answer = method.invoke(client, arguments);
                if (!thrown
                        && method.getName().equals(name)
                        && !Integer.valueOf(0).equals(answer)) {
                    thrown = true;
                    throw new OutOfMemoryError("staged");
                }
                return answer;
            });
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"attach", "read", "detach"})
    void whileAccepting(String method) throws IOException {
        InetSocketAddress address = DefaultListener.open(
                        worker,
                        failingAt(method, worker.poller.listen(Loopback.ANY_PORT)),
                        request -> worker.accept(request, new End()),
                        null)
                .address();
        End first = connect(address);
        assertThatThrownBy(() -> lab.until(() -> false)).hasMessage("staged");
        End second = connect(address);
        lab.until(() -> first.closed && second.connected);
    }

    @Test
    void inTheHandler() {
        Server server = new Server(worker);
        server.ends = () -> {
            throw new StackOverflowError("staged");
        };
        assertThat(lab.connect(worker, server).cause).hasMessageContaining("the server's listener failed");
        server.ends = End::new;
        assertThat(lab.connect(worker, server).cause).isNull();
    }
}
