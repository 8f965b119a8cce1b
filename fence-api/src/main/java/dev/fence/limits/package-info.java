/** Decides from measurements whether a command is over a limit, on any system. */
@NullMarked
package dev.fence.limits;

import org.jspecify.annotations.NullMarked;
