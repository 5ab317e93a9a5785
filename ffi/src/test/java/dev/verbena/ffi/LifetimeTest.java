package dev.verbena.ffi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LifetimeTest {
    private final List<String> destroyed = new ArrayList<>();

    private Lifetime named(String name, Lifetime... parents) {
        Lifetime lifetime = new Lifetime(name, () -> destroyed.add(name));
        for (Lifetime parent : parents) {
            lifetime.dependOn(parent, lifetime::close);
        }
        return lifetime;
    }

    @Test
    void aChildThatItsFirstParentHasClosedDoesNotKeepItsSecond() {
        List<String> gone = new ArrayList<>();
        Lifetime first = new Lifetime("first", () -> gone.add("first"));
        Lifetime second = new Lifetime("second", () -> gone.add("second"));
        Lifetime child = new Lifetime("child", () -> gone.add("child"));

        Lifetime.holdingAll(List.of(first, second), () -> {
            first.close();
            child.dependOn(first, child::close);
            child.dependOn(second, child::close);
            return child;
        });
        second.close();

        assertThat(gone).containsExactly("child", "first", "second");
    }

    @Test
    void childrenGoBeforeParentsInEveryOrderOfClosing() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            destroyed.clear();
            Lifetime domain = named("domain");
            Lifetime queue = named("queue", domain);
            Lifetime endpoint = named("endpoint", domain, queue);
            List<Lifetime> order = new ArrayList<>(List.of(domain, queue, endpoint, domain, queue));
            Collections.shuffle(order, random);
            order.forEach(Lifetime::close);
            assertThat(destroyed).containsExactly("endpoint", "queue", "domain");
        }
    }

    @Test
    void aReferenceDefersDestructionButNotClosing() {
        Lifetime domain = named("domain");
        Lifetime region = named("region", domain);
        region.retain();
        domain.close();
        assertThat(destroyed).isEmpty();
        assertThatThrownBy(region::retain).hasMessage("the region is closed");
        region.release();
        assertThat(destroyed).containsExactly("region", "domain");
    }

    @Test
    void aChildBornDuringCloseIsClosedToo() {
        Lifetime domain = named("domain");
        domain.retain();
        domain.close();
        assertThat(named("late", domain).isOpen()).isFalse();
        domain.release();
        assertThat(destroyed).containsExactly("late", "domain");
    }

    @Test
    void aParentOutlivesAChildThatCouldNotBeDestroyed() {
        Lifetime domain = named("domain");
        Lifetime stuck = new Lifetime("stuck", () -> {
            throw new IllegalStateException("busy");
        });
        stuck.dependOn(domain, stuck::close);
        assertThatThrownBy(domain::close).hasMessage("busy");
        assertThat(destroyed).isEmpty();
    }
}
