/** The host's processes, through JNA. Uses {@code limits}. */
@NullMarked
package dev.fence.macos.kernel;

import org.jspecify.annotations.NullMarked;
