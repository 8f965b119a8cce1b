/** Tells which tests of a run were confined and what they tried: a line, a JSON file and a page. */
@NullMarked
package dev.fence.testkit.report;

import org.jspecify.annotations.NullMarked;
