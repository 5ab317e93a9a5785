/// Contexts, and the classes behind the API.
package dev.verbena.cuda.internal;
