/// One connection: its states, sending, delivering, pausing and closing.
package dev.verbena.core.endpoint;
