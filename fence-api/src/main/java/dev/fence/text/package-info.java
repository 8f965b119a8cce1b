/** Paths, arguments and variables as lossless text. Uses no other package. */
@NullMarked
package dev.fence.text;

import org.jspecify.annotations.NullMarked;
