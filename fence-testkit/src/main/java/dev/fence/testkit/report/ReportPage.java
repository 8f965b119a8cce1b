package dev.fence.testkit.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.fence.testkit.report.SuiteReport.Attempt;
import dev.fence.testkit.report.SuiteReport.Entry;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The report as one page, with no script and nothing to fetch. The tests chose much of its text.
 */
final class ReportPage {
  private final StringBuilder html = new StringBuilder();
  private final List<Entry> entries;

  private ReportPage(List<Entry> entries) {
    this.entries = entries;
  }

  static String of(SuiteReport report) throws IOException {
    ReportPage page = new ReportPage(report.tests());
    page.summary(report.summary());
    page.attempts();
    page.section(
        "Not confined",
        test -> test.ran() && test.policy() == null,
        test -> "Because " + test.reason());
    page.section("Audited, not confined", Entry::audited, ReportPage::rules);
    page.section("Confined", Entry::confined, ReportPage::rules);
    page.section("Not run", test -> !test.ran(), test -> "Skipped, or their JVM ended first");
    try (InputStream frame = requireNonNull(ReportPage.class.getResourceAsStream("page.html"))) {
      return new String(frame.readAllBytes(), UTF_8).replace("<!-- report -->", page.html);
    }
  }

  private static String rules(Entry test) {
    return test.policy()
        + (test.waived().isEmpty() ? "" : "; waived: " + String.join(", ", test.waived()));
  }

  private void summary(SuiteReport.Summary summary) {
    if (summary.audited() > 0) {
      add(
          "<p class=alarm><b>Audit: nothing was confined.</b> The acts below were let through.</p>");
    }
    add("<ul class=figures>");
    figure(summary.confined(), "confined", "good");
    if (summary.audited() > 0) {
      figure(summary.audited(), "audited", "bad");
    }
    figure(summary.unconfined(), "not confined", "bad");
    figure(summary.withViolations(), "with violations", "bad");
    figure(summary.notRun(), "not run", "plain");
    add("</ul>");
  }

  private void figure(long count, String label, String tone) {
    add("<li class=%s><b>%s</b> %s</li>", count == 0 ? "plain" : tone, count, label);
  }

  private void attempts() {
    add("<h2>What the tests tried</h2>");
    Map<String, List<Entry>> classes =
        grouped(entries, entry -> !entry.violations().isEmpty(), Entry::className);
    if (classes.isEmpty()) {
      add("<p>No test in a sandbox tried anything that its policy does not allow.</p>");
    }
    classes.forEach(
        (className, tests) -> {
          add("<h3>%s</h3><table><thead><tr><th>Test<th>Tried<th>What to do<tbody>", className);
          tests.forEach(this::attemptsOf);
          add("</table>");
        });
  }

  private void attemptsOf(Entry test) {
    boolean first = true;
    for (Attempt attempt : test.violations()) {
      add("<tr>");
      if (first) {
        add(
            "<td rowspan=%s>%s <span class=\"%s\">%s</span>",
            test.violations().size(),
            test.container() ? "Outside the test methods" : test.name(),
            test.status(),
            test.status());
        first = false;
      }
      add(
          "<td>%s <code>%s</code><small>Rule: %s</small><td><code>%s</code>",
          attempt.operation(), attempt.target(), attempt.rule(), attempt.remedy());
    }
  }

  private void section(String title, Predicate<Entry> which, Function<Entry, String> heading) {
    Map<String, List<Entry>> groups =
        grouped(entries, which.and(test -> !test.container()), heading);
    if (!groups.isEmpty()) {
      add("<h2>%s</h2>", title);
    }
    groups.forEach(
        (text, tests) -> {
          add("<h3>%s</h3>", text);
          grouped(tests, test -> true, Entry::className).forEach(this::testsOf);
        });
  }

  private void testsOf(String className, List<Entry> tests) {
    long failed = tests.stream().filter(test -> test.status().equals("failed")).count();
    add(
        "<details><summary>%s <span>%s</span> <span class=failed>%s</span></summary><ul>",
        className,
        tests.size() == 1 ? "1 test" : tests.size() + " tests",
        failed == 0 ? "" : failed + " failed");
    for (Entry test : tests) {
      add("<li>%s <span class=\"%s\">%s</span></li>", test.name(), test.status(), test.status());
    }
    add("</ul></details>");
  }

  private static Map<String, List<Entry>> grouped(
      List<Entry> entries, Predicate<Entry> which, Function<Entry, String> key) {
    return entries.stream().filter(which).collect(groupingBy(key, LinkedHashMap::new, toList()));
  }

  /** Adds markup, with each {@code %s} replaced by a value as text. */
  private void add(String markup, Object... values) {
    String[] parts = markup.split("%s", -1);
    html.append(parts[0]);
    for (int i = 1; i < parts.length; i++) {
      String text = Text.printable(String.valueOf(values[i - 1]));
      html.append(
              text.replace("&", "&amp;")
                  .replace("<", "&lt;")
                  .replace(">", "&gt;")
                  .replace("\"", "&quot;"))
          .append(parts[i]);
    }
    html.append('\n');
  }
}
