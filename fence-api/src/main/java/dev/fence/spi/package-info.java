/** What a backend implements. Not public API. */
@NullMarked
package dev.fence.spi;

import org.jspecify.annotations.NullMarked;
