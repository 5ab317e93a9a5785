package dev.verbena.core.memory;

import java.security.SecureRandom;

/// Numbers that a peer cannot guess.
public final class Secrets {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Secrets() {}

    public static long next() {
        return RANDOM.nextLong();
    }
}
