/// A safe, typed API for libibverbs and librdmacm.
///
/// **Closing.** Objects may be closed in any order, twice, and from any thread. Closing one closes
/// those that depend on it. Using a closed one throws `IllegalStateException`.
///
/// **Threads.** Each queue pair, shared receive queue and completion queue belongs to one thread at a
/// time, and a call that overlaps another thread's throws. Builders, batches and other objects that you fill in
/// are not guarded, and belong to one thread. All else is thread-safe.
///
/// **Events** are copied and acknowledged before you see them. Waits for them have a timeout, end at an
/// interrupt or a `wakeUp`, and give up a virtual thread's carrier every few milliseconds.
///
/// **Values** that this release does not know come as `UNKNOWN`, beside their number.
package dev.verbena.verbs;
