package dev.fence;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link AgentHook} says about one call of a tool: it is denied, it is to be replaced by
 * another command line, or, with neither, it goes ahead as it is. Immutable.
 */
public final class HookAnswer {
  static final HookAnswer UNCHANGED = new HookAnswer(null, null);

  private final @Nullable String denial;
  private final @Nullable String replacement;

  private HookAnswer(@Nullable String denial, @Nullable String replacement) {
    this.denial = denial;
    this.replacement = replacement;
  }

  static HookAnswer denied(String reason) {
    return new HookAnswer(reason, null);
  }

  static HookAnswer replacedBy(String line) {
    return new HookAnswer(null, line);
  }

  /** Returns why the call must not happen, as one printable line for the model or the user. */
  public Optional<String> denial() {
    return Optional.ofNullable(denial);
  }

  /** Returns the shell command line to run in place of the one that was asked for. */
  public Optional<String> replacement() {
    return Optional.ofNullable(replacement);
  }

  /** Returns one line for people. */
  @Override
  public String toString() {
    return denial != null ? denial : replacement != null ? "replaced" : "unchanged";
  }
}
