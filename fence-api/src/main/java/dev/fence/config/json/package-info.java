/** JSON with comments, read with line numbers for error messages. Knows no policy key. */
@NullMarked
package dev.fence.config.json;

import org.jspecify.annotations.NullMarked;
