/// libcuda, under its C names.
package dev.verbena.cuda.binding;
