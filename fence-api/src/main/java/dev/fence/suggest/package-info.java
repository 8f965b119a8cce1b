/** Turns violations into the rules that would allow them. Uses the rules. */
@NullMarked
package dev.fence.suggest;

import org.jspecify.annotations.NullMarked;
