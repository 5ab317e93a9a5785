package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.lab.Allocations;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The model's engine copies at most 64 KiB at once here.
class DmaEngineOnModel extends OnModel {
    private static final int SIZE = 20 << 20;

    private final List<String> done = new ArrayList<>();
    private ProtectionDomain domain;
    private MemoryRegion source;
    private MemoryRegion target;
    private DmaEngine engine;
    private VerbsException lastFailure;

    private void open(boolean direct) {
        domain = domain(direct);
        source = domain.allocate(SIZE);
        target = domain.allocate(SIZE, MemoryAccess.LOCAL_WRITE);
        engine = Mlx5Device.of(domain.device()).openDmaEngine(domain, (token, failure) -> {
            done.add(token + (failure == null ? "" : " " + failure.getMessage()));
            lastFailure = failure;
        });
    }

    private void pollUntil(int completions) {
        while (done.size() < completions) {
            ModelControl.step();
            engine.poll();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyOfMorePiecesThanTheQueueHoldsCompletesOnce(boolean direct) {
        open(direct);
        byte[] noise = new byte[SIZE];
        new Random(5).nextBytes(noise);
        source.segment().copyFrom(MemorySegment.ofArray(noise));
        ModelControl.pause(true);

        assertThat(engine.copy(source, 0, target, 0, 1, 1)).isTrue();
        assertThat(engine.copy(source, 3, target, 3, SIZE - 4, 2)).isTrue();
        assertThat(engine.copy(source, 0, target, 0, 1, 3)).isFalse();
        pollUntil(2);

        assertThat(done).containsExactly("1", "2");
        assertThat(target.segment().asSlice(3).mismatch(source.segment().asSlice(3)))
                .isEqualTo(SIZE - 4);
        assertThat(target.segment().asSlice(0, 3).toArray(JAVA_BYTE)).containsExactly(noise[0], 0, 0);
    }

    @Test
    void badRangesAreRefused() {
        open(true);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> engine.copy(source, 0, target, 0, 0, 0))
                .withMessageContaining("positive length");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> engine.copy(target, 0, target, 7, 8, 0))
                .withMessageContaining("overlap");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> engine.copy(target, 0, source, 0, 8, 0))
                .withMessageContaining("LOCAL_WRITE");
        assertThatThrownBy(() -> engine.copy(source, 1, target, 0, SIZE, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aFailureTakesTheLaterCopiesAndThenTheEngineWorksAgain() {
        open(true);
        ModelControl.pause(true);
        engine.copy(source, 0, target, 0, 200_000, 1);
        engine.copy(target, 0, target, 8, 8, 2);

        source.close();
        pollUntil(2);

        assertThat(done.get(0)).startsWith("1 ").contains("region was closed");
        assertThat(done.get(1)).startsWith("2 ").contains("error state");
        assertThat(engine.copy(target, 0, target, 8, 8, 3)).isTrue();
        pollUntil(3);
        assertThat(done).endsWith("3");
    }

    @Test
    void closingItsDomainCancelsWhatIsInProgress() {
        open(true);
        ModelControl.pause(true);
        engine.copy(source, 0, target, 0, 8, 1);

        domain.close();
        engine.close();

        assertThat(done).containsExactly("1 the DMA engine was closed first");
        assertThat(lastFailure.isCancelled()).isTrue();
        assertThat(ModelControl.objects()).as("the context").isOne();
        assertThatIllegalStateException().isThrownBy(engine::poll);
    }

    @Test
    void aCancelledCopyHasStoppedByTheTimeItIsReported() {
        open(true);
        source.segment().fill((byte) 1);
        DmaEngine stepping = Mlx5Device.of(domain.device()).openDmaEngine(domain, (_, _) -> ModelControl.step());
        ModelControl.pause(true);
        stepping.copy(source, 0, target, 0, 8, 1);

        stepping.close();

        assertThat(target.segment().get(JAVA_LONG, 0)).isZero();
    }

    @Test
    void nothingLeaksWhicheverCallIsRefused() {
        open(true);
        int before = ModelControl.objects();

        assertThat(ModelControl.refuseEachCallInTurn(() -> {
                    Throwable refusal = catchThrowable(() -> Mlx5Device.of(domain.device())
                            .openDmaEngine(domain, (_, _) -> {})
                            .close());
                    assertThat(refusal == null || refusal instanceof VerbsException)
                            .as(String.valueOf(refusal))
                            .isTrue();
                    assertThat(ModelControl.objects()).isEqualTo(before);
                }))
                .isGreaterThan(9);
    }

    @Test
    void copyingMakesNoGarbage() {
        open(true);
        int[] pending = {0};
        DmaEngine quiet = Mlx5Device.of(domain.device()).openDmaEngine(domain, (_, _) -> pending[0]--);

        assertThat(Allocations.onceWarm(() -> {
                    for (; pending[0] < 200; pending[0]++) {
                        quiet.copy(source, 0, target, 0, 64, 0);
                    }
                    while (pending[0] > 0) {
                        quiet.poll();
                    }
                }))
                .isZero();
    }
}
