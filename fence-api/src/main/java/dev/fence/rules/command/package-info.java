/** Decides which command lines may run. Uses {@code policy} and {@code text}. */
@NullMarked
package dev.fence.rules.command;

import org.jspecify.annotations.NullMarked;
