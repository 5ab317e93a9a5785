package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.core.socket.Poller;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WakeUpsTest {
    private final Poller poller = Poller.open();
    private final WakeUps wakeUps = new WakeUps(poller);

    WakeUpsTest() throws IOException {}

    @AfterEach
    void close() {
        poller.close();
    }

    private boolean pollerWasWoken() {
        try (Scratch scratch = new Scratch()) {
            long entry = scratch.allocate(Epoll.pollfd.SIZE);
            Epoll.pollfd.fd.set(entry, poller.descriptor());
            Epoll.pollfd.events.set(entry, Epoll.POLLIN);
            return Epoll.poll.call(entry, 1, 0) != 0;
        }
    }

    @Test
    void aWorkerThatIsAwakeCostsNoSystemCall() {
        wakeUps.request();
        assertThat(pollerWasWoken()).isFalse();
        assertThat(wakeUps.take()).isTrue();
        assertThat(wakeUps.take()).isFalse();
    }

    @Test
    void aSleeperIsWoken() {
        wakeUps.setAsleep(true);
        wakeUps.request();
        assertThat(pollerWasWoken()).isTrue();
    }

    @Test
    void soIsAnotherLoopThatHasTheDescriptor() {
        wakeUps.setSleepsElsewhere();
        wakeUps.request();
        assertThat(pollerWasWoken()).isTrue();
    }
}
