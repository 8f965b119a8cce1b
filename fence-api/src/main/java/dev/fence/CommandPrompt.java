package dev.fence;

import java.util.List;
import java.util.concurrent.CompletionStage;

/** Lets the application decide about a command that an {@code askCommand} rule matches. */
@FunctionalInterface
public interface CommandPrompt {
  /**
   * Asks whether a program may be executed. Called on a background thread, while the process that
   * wants to run it waits. An exception, a failed stage or a missed deadline denies.
   *
   * @param argv the program and its arguments. The command chose them, so they may hold control
   *     characters.
   * @return a stage that completes with true to allow
   */
  CompletionStage<Boolean> ask(List<String> argv);
}
