package dev.verbena.ffi;

import java.util.ArrayList;
import java.util.List;

/// The steps that take a half-made object apart, newest first. Belongs to one thread.
///
/// A step that throws stops the rest, so memory is kept when a device refuses to let go of it.
public final class Undo implements AutoCloseable {
    private List<Runnable> steps = new ArrayList<>();

    public void add(Runnable step) {
        steps.add(step);
    }

    /// Says that the object is whole, and returns the steps, to destroy it with later.
    public Runnable keep() {
        List<Runnable> kept = steps.reversed();
        steps = new ArrayList<>();
        return () -> kept.forEach(Runnable::run);
    }

    /// Runs the steps that were not kept.
    @Override
    public void close() {
        keep().run();
    }
}
