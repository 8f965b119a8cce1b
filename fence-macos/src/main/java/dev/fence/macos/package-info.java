/** Confines commands on macOS with {@code sandbox-exec}. Not public API. */
@NullMarked
package dev.fence.macos;

import org.jspecify.annotations.NullMarked;
