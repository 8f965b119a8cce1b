/** Decides which hosts and ports may be reached. Uses {@code policy} and {@code text}. */
@NullMarked
package dev.fence.rules.host;

import org.jspecify.annotations.NullMarked;
