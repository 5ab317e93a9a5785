/// What the verbs API is built on. Exported only to Verbena's own modules, so it may change.
///
/// The API's queues check arguments and lifetimes, and leave the work to a [dev.verbena.verbs.internal.QueueProvider].
/// Requests, completions and attributes cross that boundary in libibverbs's structs.
package dev.verbena.verbs.internal;
