/// NVIDIA GPUs. Start at [dev.verbena.cuda.Cuda].
package dev.verbena.cuda;
