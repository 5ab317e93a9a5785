package dev.verbena.ofi;

/// What a peer needs in order to read or write a region. Send it the three numbers.
///
/// Immutable. It does not keep the region open.
///
/// @param address the region's start as the provider counts: its virtual address, or 0
public record RemoteBuffer(long address, long key, long size) {}
