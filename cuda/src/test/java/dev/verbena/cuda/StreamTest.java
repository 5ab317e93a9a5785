package dev.verbena.cuda;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.Region;
import dev.verbena.lab.Allocations;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.OtherCudaLibrary;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamTest extends OnGpu {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherLibrarysStreamRunsOurWorkInOrder(boolean primary) {
        OtherCudaLibrary other = own(new OtherCudaLibrary(primary));
        CudaStream stream = own(gpu.wrapStreamKeptAliveByCaller(other.newStream()));
        CudaMemory first = own(CudaMemory.wrapKeptAliveByCaller(other.allocate(100), 100, () -> {}));
        CudaMemory second = own(CudaMemory.wrapKeptAliveByCaller(other.allocate(100), 100, () -> {}));
        Region host = fabric.allocate(200);
        host.segment().asSlice(0, 100).fill((byte) 1);
        stream.copy(host, 0, first, 0, 100);
        CudaEvent event = stream.newEvent();
        assertThat(event.isDone()).isTrue();
        own(other::letGo);

        other.hold(stream.handle());
        stream.fill(first, 1, 1, (byte) 7);
        stream.copy(first, 0, second, 10, 3);
        stream.copy(second, 10, host, 100, 3);
        event.record();

        assertThat(event.isDone() || stream.isIdle()).isFalse();
        assertThat(host.segment().get(JAVA_BYTE, 100)).isZero();
        other.letGo();
        event.synchronize();
        assertThat(host.segment().asSlice(100, 4).toArray(JAVA_BYTE)).containsExactly(1, 7, 1, 0);
        assertThat(OtherCudaLibrary.currentContext()).isEqualTo(other.context);
    }

    @Test
    void oneStreamWaitsForAnothersEvent() {
        CudaStream producer = gpu.newStream();
        CudaStream consumer = gpu.newStream();
        CudaMemory memory = gpu.allocate(2);
        CudaEvent made = producer.newEvent();
        OtherCudaLibrary other = own(new OtherCudaLibrary(true));

        other.hold(producer.handle());
        producer.fill(memory, 0, 1, (byte) 5);
        made.record();
        consumer.waitFor(made);
        consumer.copy(memory, 0, memory, 1, 1);

        assertThat(consumer.isIdle()).isFalse();
        other.letGo();
        consumer.synchronize();
        assertThat(contentOf(memory)).containsExactly(5, 5);
    }

    @Test
    void memoryThatIsClosedUnderAStreamIsGivenBackOnlyOnceTheStreamHasPassedIt() {
        OtherCudaLibrary other = own(new OtherCudaLibrary(true));
        CudaStream stream = own(gpu.newStream());
        long address = other.allocate(8);
        AtomicInteger released = new AtomicInteger();
        own(other::letGo);

        other.hold(stream.handle());
        for (int i = 0; i < 100; i++) {
            try (CudaMemory memory = CudaMemory.wrapKeptAliveByCaller(address, 8, released::incrementAndGet)) {
                stream.fill(memory, 0, 8, (byte) i);
            }
        }

        assertThat(released).hasValue(0);
        other.letGo();
        // Later work lets it go too, for a stream that nobody ever waits for.
        CudaMemory busy = gpu.allocate(1);
        while (released.get() < 100) {
            stream.fill(busy, 0, 1, (byte) 0);
        }
        assertThat(other.read(address, 1)).containsExactly(99);
    }

    @Test
    void queuingMakesNoGarbage() {
        CudaStream stream = gpu.newStream();
        CudaEvent event = stream.newEvent();
        CudaMemory memory = gpu.allocate(8);
        Region host = fabric.allocate(8);

        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 1000; i++) {
                        stream.copy(host, 0, memory, 0, 8);
                        event.record();
                        var _ = event.isDone();
                    }
                    stream.synchronize();
                }))
                .isZero();
    }

    @Test
    void aRuinedContextIsNamedAndCanStillBeClosed() {
        assumeFalse(Gpus.areReal(), "only a kernel can ruin a real context");
        CudaStream stream = gpu.newStream();
        stream.fill(gpu.allocate(1), 0, 1, (byte) 0);
        own(() -> Gpus.setRuined(false));

        Gpus.setRuined(true);

        assertThatThrownBy(stream::synchronize).hasMessageContainingAll("CUDA_ERROR_ILLEGAL_ADDRESS", "earlier kernel");
        gpu.close();
    }

    @Test
    void thePerThreadStreamIsRefusedAndTheDefaultOneWorks() {
        CudaMemory memory = gpu.allocate(1);

        gpu.wrapStreamKeptAliveByCaller(0).fill(memory, 0, 1, (byte) 3);

        assertThat(contentOf(memory)).containsExactly(3);
        assertThatThrownBy(() -> gpu.wrapStreamKeptAliveByCaller(2)).hasMessageContaining("cudaStreamPerThread");
    }
}
