package dev.fence;

import java.util.concurrent.CompletionStage;

/** Lets the application decide about a host that no rule allows or denies. */
@FunctionalInterface
public interface HostPrompt {
  /**
   * Asks whether a connection may be made. Called on a background thread, before the name is looked
   * up. An exception, a failed stage or a missed deadline denies.
   *
   * @return a stage that completes with true to allow
   */
  CompletionStage<Boolean> ask(String host, int port);
}
