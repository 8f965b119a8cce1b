/** Answers a command's name lookups with stand-in addresses. */
@NullMarked
package dev.fence.linux.dns;

import org.jspecify.annotations.NullMarked;
