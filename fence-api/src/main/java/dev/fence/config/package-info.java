/** Reads and writes policy files. Uses {@code config.json} and the rules. */
@NullMarked
package dev.fence.config;

import org.jspecify.annotations.NullMarked;
