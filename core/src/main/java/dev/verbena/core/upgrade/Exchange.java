package dev.verbena.core.upgrade;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// A socket that the doorkeeper looks at whenever it wakes.
interface Exchange {
    /// Does what is ready, and returns true once there is nothing left to do.
    boolean advance() throws IOException;

    /// Called once, last.
    ///
    /// @param failure null if it finished
    void end(@Nullable String failure);
}
