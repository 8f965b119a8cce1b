/** Reads and writes policy files. Not public API. */
@NullMarked
package dev.fence.config;

import org.jspecify.annotations.NullMarked;
