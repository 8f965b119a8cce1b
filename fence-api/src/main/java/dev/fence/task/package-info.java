/** Background threads, clean-up, calls to listeners, and logging. Uses no rules. */
@NullMarked
package dev.fence.task;

import org.jspecify.annotations.NullMarked;
