/** JUnit and AssertJ support for the sandbox. */
@NullMarked
package dev.fence.testkit;

import org.jspecify.annotations.NullMarked;
