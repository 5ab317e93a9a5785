package dev.verbena.verbs.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.ffi.Lifetime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ConfinedTest {
    @Test
    void aChildThatIsClosingMayWaitForAnotherThreadThatClosesItsParent() {
        List<String> destroyed = new ArrayList<>();
        Confined queue = new Confined("queue", () -> destroyed.add("queue"));
        Lifetime child = new Lifetime("child", () -> destroyed.add("child"));
        child.dependOn(queue.lifetime, () -> {
            CompletableFuture.runAsync(queue::close)
                    .orTimeout(30, TimeUnit.SECONDS)
                    .join();
            child.close();
        });

        queue.close();

        assertThat(destroyed).containsExactly("child", "queue");
    }
}
