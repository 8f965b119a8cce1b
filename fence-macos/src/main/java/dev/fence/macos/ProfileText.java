package dev.fence.macos;

import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A profile as it is being written.
 *
 * <p>The last rule that matches wins, but only among those for the same operation: a rule for
 * {@code file-write-unlink} beats one for {@code file-write*} wherever it stands, and a rule with
 * no filter loses to all that have one. So the general rule always has to be written first.
 */
final class ProfileText {
  /** The strings of one rule are compiled into one object, which cannot exceed 64 KiB. */
  private static final int MAX_RULE_LENGTH = 8000;

  private final List<String> lines = new ArrayList<>();
  private final String message;

  /**
   * Starts a profile that denies everything.
   *
   * @param tag what the kernel appends to each denial that it logs
   */
  ProfileText(String tag) {
    message = " (with message " + Filter.quoted(tag) + ")";
    lines.add("(version 1)");
    denyAll("default");
  }

  void heading(String title) {
    lines.add("");
    lines.add("; " + title);
  }

  /** Names a long condition that several rules need, and returns the name. */
  Filter define(String name, Collection<Filter> choices) {
    List<Filter> distinct = choices.stream().distinct().toList();
    if (distinct.size() < 2) {
      return Filter.anyOf(distinct);
    }
    lines.add("(define " + name + " (require-any");
    distinct.forEach(choice -> lines.add("  " + choice.text()));
    lines.add("))");
    return new Filter(name);
  }

  void allowAll(String operations) {
    lines.add("(allow " + operations + ")");
  }

  void denyAll(String operations) {
    lines.add("(deny " + operations + message + ")");
  }

  void allow(String operations, Filter... filters) {
    allow(operations, List.of(filters));
  }

  void allow(String operations, Collection<Filter> filters) {
    rules("(allow " + operations, filters);
  }

  void deny(String operations, Filter... filters) {
    deny(operations, List.of(filters));
  }

  void deny(String operations, Collection<Filter> filters) {
    rules("(deny " + operations + message, filters);
  }

  /** Writes no rule for no filters, since that one would match everything. */
  private void rules(String head, Collection<Filter> filters) {
    int length = 0;
    for (Filter filter : filters.stream().filter(f -> !f.isNothing()).distinct().toList()) {
      if (length == 0 || length + filter.text().length() > MAX_RULE_LENGTH) {
        endRule(length);
        lines.add(head);
        length = 0;
      }
      lines.add("  " + filter.text());
      length += filter.text().length();
    }
    endRule(length);
  }

  private void endRule(int length) {
    if (length > 0) {
      lines.add(lines.remove(lines.size() - 1) + ")");
    }
  }

  /** Returns the profile for {@code sandbox-exec}. */
  String source() {
    return String.join("\n", lines) + "\n";
  }

  /** Returns the profile with the control characters of its paths made visible. */
  String printable() {
    return String.join("\n", lines.stream().map(Text::printable).toList()) + "\n";
  }
}
