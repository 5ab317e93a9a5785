package dev.verbena.contract;

import dev.verbena.lab.GuestMain;
import java.util.stream.Stream;

/// Runs the suite without Maven, for `scripts/check-hardware.sh`.
final class SuiteMain {
    private SuiteMain() {}

    static void main() {
        GuestMain.main(Stream.of(Contract.suite()).map(Class::getName).toArray(String[]::new));
    }
}
