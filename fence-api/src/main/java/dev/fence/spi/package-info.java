/** What a backend implements. Uses the rules. */
@NullMarked
package dev.fence.spi;

import org.jspecify.annotations.NullMarked;
