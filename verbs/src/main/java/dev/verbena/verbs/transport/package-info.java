/// The `verbs` transport, written on the verbs API. Its public types are for Verbena's other transports over RC.
package dev.verbena.verbs.transport;
