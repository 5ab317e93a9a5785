/// The transport API: messages, remote reads and writes, and atomics between two processes.
///
/// A [dev.verbena.Fabric] holds this host's devices and memory. A [dev.verbena.Worker] holds one
/// thread's queues, and an [dev.verbena.Endpoint] is one connection on a worker. Nothing happens
/// unless the worker is polled. A [dev.verbena.Connection] and a [dev.verbena.Server] are the
/// blocking forms, for which the fabric does the polling.
package dev.verbena;
