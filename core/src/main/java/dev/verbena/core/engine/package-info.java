/// What every transport shares: the worker's loop, the handshake, pausing, deadlines and closing.
package dev.verbena.core.engine;
