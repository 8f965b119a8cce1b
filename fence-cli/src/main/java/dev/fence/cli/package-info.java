/** The {@code fence} command, built on the public API alone. */
@NullMarked
package dev.fence.cli;

import org.jspecify.annotations.NullMarked;
