package dev.verbena.verbs;

/// What a peer needs in order to reach a region. Send it the three numbers. Immutable. It does not keep the region
/// open.
public record RemoteBuffer(long address, int key, long size) {}
