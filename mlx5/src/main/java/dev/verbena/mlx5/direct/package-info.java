/// Queues that are made by firmware commands and driven from Java, with no native call on the data path.
package dev.verbena.mlx5.direct;
