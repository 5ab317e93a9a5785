package dev.verbena.contract;

import dev.verbena.lab.GuestMain;
import dev.verbena.lab.Tests;

/// Runs the suite without Maven, for `scripts/check-hardware.sh`.
final class SuiteMain {
    private SuiteMain() {}

    static void main() {
        GuestMain.main(Tests.of(Contract.suite()).selected().toArray(String[]::new));
    }
}
