/** Puts secrets, mocks and recordings together for one sandbox. Uses the packages below it. */
@NullMarked
package dev.fence.http;

import org.jspecify.annotations.NullMarked;
