/** The filtering proxy, for use without a sandbox. */
@NullMarked
package dev.fence.proxy;

import org.jspecify.annotations.NullMarked;
