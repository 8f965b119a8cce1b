/** Answers calls on files. Uses {@code process} and {@code plan}. */
@NullMarked
package dev.fence.linux.supervisor.file;

import org.jspecify.annotations.NullMarked;
