package dev.verbena.verbs;

/// A vendor's options for enhanced connection establishment. Immutable.
public record Ece(int vendorId, int options) {}
