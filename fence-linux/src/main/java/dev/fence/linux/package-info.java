/** The Linux backends. Not public API. */
@NullMarked
package dev.fence.linux;

import org.jspecify.annotations.NullMarked;
