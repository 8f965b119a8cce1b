/**
 * A policy as written: its keys and their values, and the verdict of a rule. Uses only {@code
 * text}.
 */
@NullMarked
package dev.fence.policy;

import org.jspecify.annotations.NullMarked;
