/// Counters, totals, the MBean, the log, Flight Recorder, and the wording of failures.
package dev.verbena.core.diagnostics;
