package dev.verbena.cli;

import java.util.Locale;

/// What `perf` measures.
public enum Op {
    SEND,
    WRITE,
    READ,
    FETCH_ADD,
    COMPARE_SWAP;

    public boolean isAtomic() {
        return this == FETCH_ADD || this == COMPARE_SWAP;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
