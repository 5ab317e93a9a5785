package dev.verbena.verbs;

/// A vendor's options for enhanced connection establishment.
public record Ece(int vendorId, int options) {}
