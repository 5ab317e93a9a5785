package dev.verbena.contract;

import dev.verbena.Fabric;
import dev.verbena.contract.Fault.Plan;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/// Tests nothing. It runs on the host, so that the guest's class cache holds what a connection needs.
class GuestRehearsal {
    @Test
    void aConversation() {
        var _ = Fabric.survey();
        Plan plan = new Plan(Fault.NONE, "tcp", 1);
        try (Side server = new Side(plan, false, null);
                Side client = new Side(plan, true, null)) {
            client.dial("127.0.0.1", server.listen("127.0.0.1"));
            var served = CompletableFuture.supplyAsync(server::converse, Thread.ofPlatform()::start);
            var _ = client.converse();
            var _ = served.join();
        }
    }
}
