package dev.verbena.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.ThreadGuard.Turn;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// Prepared requests, and their misuse, through the ordinary and the extended calls.
@ParameterizedClass(name = "extended: {0}")
@ValueSource(booleans = {false, true})
class PreparedOnRxe {
    @Parameter
    boolean extended;

    final VerbsDevice device = Verbs.open("rxe0");
    final ProtectionDomain domain = device.openProtectionDomain();

    @AfterEach
    void close() {
        device.close();
    }

    private End connected(QueuePair.Type type) {
        End end = End.open(domain, type, extended, options -> options);
        end.connect(end, 7);
        return end;
    }

    @Test
    void everyOperationRepeatsWithNewTokens() {
        End end = connected(QueuePair.Type.RC);
        SendBatch sends = end.pair.sends();
        RemoteBuffer remote = end.memory.remote();
        PreparedRequest add = sends.fetchAndAdd(0, remote, 0, 5, end.memory, 8).prepare();
        PreparedRequest write = sends.write(0, remote, 16)
                .buffer(end.memory, 0, 3)
                .buffer(end.memory, 3, 5)
                .prepare();
        PreparedRequest read =
                sends.read(0, remote, 16).buffer(end.memory, 24, 8).prepare();
        PreparedRequest send = sends.send(0)
                .inline(MemorySegment.ofArray(new long[] {42}), 0, 8)
                .immediate(7)
                .unsignaled()
                .prepare();
        PreparedRequest receive =
                end.pair.receives().receive(0).buffer(end.memory, 32, 8).prepare();

        for (long round = 1; round <= 3; round++) {
            for (PreparedRequest request : new PreparedRequest[] {add, write, read}) {
                assertThat(request.post(round)).isTrue();
                assertThat(end.success().token()).isEqualTo(round);
            }
            assertThat(receive.post(-round) && send.post(0)).isTrue();
            assertThat(end.success())
                    .extracting(End.Done::token, End.Done::immediate)
                    .containsExactly(-round, 7);
            assertThat(end.memory.segment().asSlice(0, 40).toArray(JAVA_LONG))
                    .containsExactly(5 * round, 5 * round - 5, 5 * round, 5 * round, 42);
        }
    }

    @Test
    void aDatagramRepeatsUntilItsAddressHandleCloses() {
        End end = connected(QueuePair.Type.UD);
        AddressHandle self = domain.openAddressHandle(End.SELF);
        PreparedRequest receive =
                end.pair.receives().receive(0).buffer(end.memory, 64, 64).prepare();
        PreparedRequest send = end.pair
                .sends()
                .send(0, self, end.pair.number(), End.QUEUE_KEY)
                .buffer(end.memory, 0, 8)
                .unsignaled()
                .prepare();

        for (long token = 0; token < 3; token++) {
            assertThat(receive.post(token) && send.post(0)).isTrue();
            assertThat(end.success().token()).isEqualTo(token);
        }
        self.close();
        assertThatIllegalStateException().isThrownBy(() -> send.post(0)).withMessage("the address handle is closed");
    }

    @Test
    void aFullQueueRefusesAndLosesNothing() {
        End end = connected(QueuePair.Type.RC);
        PreparedRequest send = end.pair.sends().send(0).prepare();
        PreparedRequest receive = end.pair.receives().receive(0).prepare();
        // With no receive posted, the sends wait in their queue.
        int sends = 0;
        while (send.post(sends)) {
            assertThat(++sends).isLessThan(128);
        }
        assertThat(sends).isGreaterThanOrEqualTo(100);
        for (int i = 0; i < sends; i++) {
            assertThat(receive.post(-1)).isTrue();
        }

        for (long next = 0; next < sends; ) {
            long token = end.success().token();
            assertThat(token).isEqualTo(token < 0 ? -1 : next++);
        }
    }

    @Test
    void misuseThrowsAndPostsNothing() {
        End end = End.open(domain, QueuePair.Type.RC, extended, options -> options);
        SendBatch sends = end.pair.sends();
        MemoryRegion source = domain.allocate(8);
        PreparedRequest write =
                sends.write(0, end.memory.remote(), 0).buffer(source, 0, 8).prepare();
        assertThatIllegalStateException().isThrownBy(sends::prepare).withMessageContaining("begin one first");
        assertThatIllegalStateException()
                .isThrownBy(sends.send(1).send(2)::prepare)
                .withMessageContaining("prepared by itself");
        assertThat(sends.size()).isOne();
        sends.clear();
        assertThatThrownBy(() -> write.post(1))
                .isInstanceOf(VerbsException.class)
                .hasMessageContaining("queue pair's state");
        end.connect(end, 7);

        Turn inside = end.pair.confined.enter();
        assertThatThrownBy(CompletableFuture.supplyAsync(() -> write.post(2))::join)
                .hasMessageContaining("the queue pair is in use by");
        inside.exit();
        assertThat(CompletableFuture.supplyAsync(() -> write.post(3)).join()).isTrue();
        assertThat(end.success().token()).isEqualTo(3);

        source.close();
        assertThatIllegalStateException().isThrownBy(() -> write.post(4)).withMessage("the memory region is closed");
        end.pair.close();
        assertThatIllegalStateException().isThrownBy(() -> write.post(5)).withMessage("the queue pair is closed");
        assertThatIllegalStateException().isThrownBy(sends.send(0)::prepare).withMessage("the queue pair is closed");
        assertThat(end.queue.poll(end)).isZero();
    }
}
