package dev.verbena.verbs;

/// What a peer needs in order to reach a region. Send it the three numbers.
public record RemoteBuffer(long address, int key, long size) {}
