/// Puts the agent between the JDK's channels and their system calls.
package dev.verbena.nio.hook;
