/** Starts the native launcher and speaks its protocol. Uses {@code kernel}. */
@NullMarked
package dev.fence.linux.launcher;

import org.jspecify.annotations.NullMarked;
