/// Reads, writes and atomics, with the remote regions and leases that they need.
package dev.verbena.core.rma;
