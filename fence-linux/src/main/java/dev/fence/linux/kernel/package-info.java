/** System calls, constants and struct layouts, under their kernel names. */
@NullMarked
package dev.fence.linux.kernel;

import org.jspecify.annotations.NullMarked;
