/** Decides what may be read and written. Uses {@code policy} and {@code text}. */
@NullMarked
package dev.fence.rules.file;

import org.jspecify.annotations.NullMarked;
