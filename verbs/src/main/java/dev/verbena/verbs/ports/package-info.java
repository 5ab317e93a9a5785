/// What the transports over RC know of this host's ports and of their peers'.
package dev.verbena.verbs.ports;
