/// The functions, structs and constants of libibverbs and librdmacm, under their C names.
///
/// A `$` in a member's name stands for C's `.`.
package dev.verbena.verbs.binding;
