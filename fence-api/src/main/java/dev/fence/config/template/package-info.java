/** The built-in policies, fitted to the user's tools. Uses {@code config} and the rules. */
@NullMarked
package dev.fence.config.template;

import org.jspecify.annotations.NullMarked;
