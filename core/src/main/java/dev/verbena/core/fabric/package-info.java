/// The fabric, its builder and settings, and finding and opening transports.
package dev.verbena.core.fabric;
