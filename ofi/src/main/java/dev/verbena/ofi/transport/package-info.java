/// The `ofi:PROVIDER` transports, written on the public API.
///
/// Providers cannot cancel an operation with a dead peer. A link with a native endpoint of its own, on MSG
/// providers and `shm`, destroys it to get its buffers back. On other RDM providers a worker's links share one, and
/// `SharedLinkEndpoint` says how they end.
package dev.verbena.ofi.transport;
