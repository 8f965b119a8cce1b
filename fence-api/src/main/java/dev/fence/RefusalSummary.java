package dev.fence;

import dev.fence.text.Text;
import java.util.List;
import java.util.Locale;

/** A few lines on what the sandbox did to a command, for a model or a person who did not see it. */
final class RefusalSummary {
  private static final int MOST_LINES = 10;
  private static final int LONGEST_PART = 200;

  private RefusalSummary() {}

  static String of(Result result) {
    StringBuilder text = new StringBuilder();
    result
        .limit()
        .ifPresent(
            limit ->
                text.append("The sandbox ended the command at its " + words(limit) + " limit.\n"));
    List<Violation> serious =
        result.violations().stream().filter(each -> !each.harmless()).toList();
    if (serious.isEmpty()) {
      return text.toString();
    }
    text.append("The sandbox refused the following. Only its owner can change that:\n");
    serious.stream().limit(MOST_LINES).forEach(violation -> text.append(line(violation)));
    if (serious.size() > MOST_LINES) {
      String least = result.violationsTruncated() ? "at least " : "";
      text.append("- and " + least + (serious.size() - MOST_LINES) + " more\n");
    }
    return text.toString();
  }

  private static String line(Violation violation) {
    String act = "- " + violation.operation() + " " + Text.quoted(cut(violation.target()));
    return violation.explicit()
        ? act + ": forbidden by " + Text.printable(cut(violation.rule())) + "; do without it\n"
        : act
            + ": not allowed by "
            + Text.printable(cut(violation.rule()) + "; remedy: " + cut(violation.remedy()))
            + "\n";
  }

  private static String cut(String text) {
    return text.codePointCount(0, text.length()) <= LONGEST_PART
        ? text
        : text.substring(0, text.offsetByCodePoints(0, LONGEST_PART)) + "...";
  }

  private static String words(Limit limit) {
    return limit.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
