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
            String faults = "NO_MEMLOCK,LINK_DOWN,CLOSE_FROM_THREAD,FREEZE,ABORT,CLOSE_IN_HANDLER";
            run.play("verbs,ofi:verbs", faults, 4 * Integer.getInteger("verbena.faults.times", 1));
        }
    }
}
