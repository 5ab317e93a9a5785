/// The `verbs` transport, written on the public API: one RC queue pair for each connection.
package dev.verbena.verbs.transport;
