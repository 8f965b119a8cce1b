/** Background threads, clean-up and calls to listeners. Uses no rules. */
@NullMarked
package dev.fence.task;

import org.jspecify.annotations.NullMarked;
