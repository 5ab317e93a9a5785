/// The `shm` transport, between processes of one user on one host. It runs only on Linux, with native access.
package dev.verbena.core.shm;
