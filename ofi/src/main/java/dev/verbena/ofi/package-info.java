/// A safe, typed API for libfabric.
///
/// [dev.verbena.ofi.Libfabric#discover] finds providers. An [dev.verbena.ofi.OfiFabric] opens a
/// [dev.verbena.ofi.Domain], which opens queues, endpoints and memory regions.
///
/// **Closing.** Objects may be closed in any order, twice, and from any thread. Closing one closes
/// those that depend on it. Using a closed one throws `IllegalStateException`.
///
/// **Threads.** A completion queue, with its endpoints and address vectors, belongs to one thread at a
/// time. All else is thread-safe.
///
/// **Provider rules.** Contexts, descriptors, keys and virtual addresses are handled for you. The one
/// rule that shows is [dev.verbena.ofi.FabricInfo#bindsRegionsToEndpoints].
package dev.verbena.ofi;
