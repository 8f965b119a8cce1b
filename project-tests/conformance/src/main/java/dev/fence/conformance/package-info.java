/**
 * The suite that every backend passes, written on the public API alone. It runs against the backend
 * that the system property {@code dev.fence.backend} names.
 */
@NullMarked
package dev.fence.conformance;

import org.jspecify.annotations.NullMarked;
