/// A fabric's regions, the ranges that it shares, and their keys.
package dev.verbena.core.memory;
