/**
 * Saves what commands are about to change, says what they changed, and undoes it. It may use {@code
 * spi}, {@code policy}, {@code task} and {@code text}.
 */
@NullMarked
package dev.fence.journal;

import org.jspecify.annotations.NullMarked;
