/// A safe, typed API for libmlx5 and the firmware of ConnectX and BlueField adapters.
///
/// It extends [dev.verbena.verbs], and follows that package's rules for closing, threads and events.
/// Failures are `VerbsException`s.
package dev.verbena.mlx5;
