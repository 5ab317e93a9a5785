/// The worker's loop: polling, sleeping, tasks, timers and the clock.
package dev.verbena.core.worker;
