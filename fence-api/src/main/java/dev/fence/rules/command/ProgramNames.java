package dev.fence.rules.command;

import dev.fence.text.PathText;

/** The spelling in which the names of programs are compared. */
final class ProgramNames {
  private ProgramNames() {}

  /** On macOS, {@code NPM} starts {@code npm}. */
  static String comparable(String name) {
    return System.getProperty("os.name").startsWith("Mac") ? PathText.fold(name) : name;
  }
}
