package dev.verbena.ffi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThreadGuardTest {
    private final ThreadGuard guard = new ThreadGuard("worker");
    private long unprotected;

    @Test
    void aSecondThreadIsRefusedOnlyWhileTheFirstIsInside() {
        Runnable visit = () -> guard.enter().exit();
        ThreadGuard.Turn turn = guard.enter();
        guard.enter().exit();
        assertThatThrownBy(CompletableFuture.runAsync(visit)::join).hasMessageContaining("the worker is in use by");
        turn.exit();
        CompletableFuture.runAsync(visit).join();
        assertThat(guard.isMine()).isFalse();
        visit.run();
        assertThat(guard.isMine()).isTrue();
    }

    @Test
    void aTakeOverThatThrowsLeavesTheHolderItsTurn() {
        ThreadGuard.Turn turn = guard.enter();
        Runnable intrude = () -> guard.runExclusively(
                () -> {
                    throw new OutOfMemoryError("staged");
                },
                () -> {});
        assertThatThrownBy(CompletableFuture.runAsync(intrude)::join).hasRootCauseMessage("staged");
        turn.exit();
        assertThat(guard.isMine()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSpinningHolderAndAnIntruderNeverOverlap(boolean virtual) throws InterruptedException {
        AtomicBoolean stop = new AtomicBoolean();
        AtomicLong spins = new AtomicLong();
        Thread holder = (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
            long count = 0;
            for (; !stop.get(); count++) {
                ThreadGuard.Turn turn = guard.enter();
                unprotected++;
                turn.exit();
            }
            spins.set(count);
        });
        int intrusions = 3000;
        for (int i = 0; i < intrusions; i++) {
            guard.runExclusively(() -> true, () -> {
                long before = unprotected;
                Thread.onSpinWait();
                unprotected = before + 1;
            });
            LockSupport.parkNanos(10_000);
        }
        stop.set(true);
        holder.join();
        assertThat(unprotected).isEqualTo(spins.get() + intrusions);
    }
}
