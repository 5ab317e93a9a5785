/// The `ofi:PROVIDER` transports, written on the public API.
///
/// Every link has a native endpoint of its own, on RDM providers too. Providers cannot cancel an
/// operation with a dead peer, and destroying the endpoint is the one way to get its buffer back.
package dev.verbena.ofi.transport;
