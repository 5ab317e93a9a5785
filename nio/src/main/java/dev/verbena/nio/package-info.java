/// Starts the agent.
package dev.verbena.nio;
