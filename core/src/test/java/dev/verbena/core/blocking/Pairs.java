package dev.verbena.core.blocking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Server;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.Loopback;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// The base of tests that have a client and a server, each in a fabric of its own.
@ParameterizedClass
@ValueSource(strings = {"shm", "tcp"})
abstract class Pairs {
    static final Duration LONG = Duration.ofSeconds(30);
    static final Duration SHORT = Duration.ofMillis(20);
    static final int LIMIT = 8 << 20;

    @Parameter
    String transport;

    Fabric near;
    Fabric far;
    Server server;
    Connection client;

    /// A call that waits on a thread of its own.
    record Waiting<T>(Thread thread, FutureTask<T> outcome) {
        static <T> Waiting<T> on(Callable<T> call) {
            FutureTask<T> outcome = new FutureTask<>(call);
            Waiting<T> waiting = new Waiting<>(Thread.ofVirtual().start(outcome), outcome);
            while (!outcome.isDone() && !waiting.thread.getState().name().endsWith("WAITING")) {
                LockSupport.parkNanos(100_000);
            }
            return waiting;
        }

        Throwable failure() {
            return catchThrowable(() -> outcome.get(30, TimeUnit.SECONDS)).getCause();
        }
    }

    @BeforeEach
    void connect() throws InterruptedException {
        near = Fabric.builder().transports(transport).maxMessageSize(LIMIT).open();
        far = Fabric.builder().transports(transport).maxMessageSize(LIMIT).open();
        server = far.listen(Loopback.ANY_PORT);
        client = near.connect(server.address());
    }

    @AfterEach
    void close() {
        near.close();
        far.close();
    }

    static byte[] bytes(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    static Kind kindOf(Throwable failure) {
        assertThat(failure).isInstanceOf(TransportException.class);
        return ((TransportException) failure).kind();
    }
}
