/** Settings, and the classes that answer each question of policy. Not public API. */
@NullMarked
package dev.fence.policy;

import org.jspecify.annotations.NullMarked;
