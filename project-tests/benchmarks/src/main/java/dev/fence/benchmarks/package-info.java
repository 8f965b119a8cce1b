/** Measures what confinement costs, on the public API alone. */
@NullMarked
package dev.fence.benchmarks;

import org.jspecify.annotations.NullMarked;
