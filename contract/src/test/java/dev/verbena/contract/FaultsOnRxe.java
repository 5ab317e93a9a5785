package dev.verbena.contract;

import dev.verbena.lab.Guest;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// The faults that need a kernel device, and a share of the others.
class FaultsOnRxe {
    @Test
    @Timeout(value = 14, unit = TimeUnit.MINUTES)
    void everyConversationEndsByTheRules() {
        String host = Guest.IPV4.getHostAddress();
        // Root may pin any amount.
        try (FaultRun run = new FaultRun(host, host, List.of("setpriv", "--bounding-set=-ipc_lock"))) {
            int times = Integer.getInteger("verbena.lab.faults.times", 1);
            run.play("verbs,ofi:verbs", "NO_MEMLOCK,CLOSE_FROM_THREAD,FREEZE,ABORT,CLOSE_IN_HANDLER", 2 * times);
            run.play("verbs", "LINK_DOWN", times);
            // Once the link has gone down under one of its connections, rxe's connection manager times out, even for
            // rping. So this comes last.
            run.play("ofi:verbs", "LINK_DOWN", 1);
        }
    }
}
