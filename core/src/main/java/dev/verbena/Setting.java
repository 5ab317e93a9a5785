package dev.verbena;

import dev.verbena.core.settings.DefaultSetting;

/// One setting of a fabric, as it is in force. Immutable.
public sealed interface Setting permits DefaultSetting {
    /// Returns its name, such as `traffic.class`.
    String name();

    /// Returns its value, in a form that [Fabric.Builder#set] takes. A secret is never shown.
    String value();

    /// Returns where the value came from: `default`, `the program`, or the name of the property or the variable.
    String source();
}
