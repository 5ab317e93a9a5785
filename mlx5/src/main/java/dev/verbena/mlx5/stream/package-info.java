/// What lets a CUDA stream wait on a completion ring, and never for ever.
package dev.verbena.mlx5.stream;
