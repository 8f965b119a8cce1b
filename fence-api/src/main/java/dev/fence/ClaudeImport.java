package dev.fence;

import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.claude.ClaudeSettings;
import java.nio.file.Path;
import java.util.List;

/**
 * The permission rules and the sandbox block of Claude Code's {@code settings.json}, as a policy.
 * Immutable.
 *
 * <pre>{@code
 * ClaudeImport imported = ClaudeImport.read(Path.of(".claude/settings.json"));
 * imported.skipped().forEach(log::warn);
 * String fenceJson = imported.policy().toJsonExtending("code");
 * }</pre>
 *
 * <p>An {@code ask} rule becomes a deny. No grant covers more than its rule did, and one that could
 * override a deny is left out. Paths in the project become relative, so run commands from its root.
 */
public final class ClaudeImport {
  private final Policy policy;
  private final List<String> skipped;

  private ClaudeImport(LoadedPolicy converted) {
    policy = new Policy(converted.settings(), List.of());
    skipped = converted.warnings();
  }

  /**
   * Converts a settings file.
   *
   * @throws SandboxException with the file and line, if it is missing or malformed
   */
  public static ClaudeImport read(Path file) {
    return new ClaudeImport(ClaudeSettings.convert(file, Account.current()));
  }

  /** Returns where Claude Code keeps the user's own settings, whether or not that file exists. */
  public static Path userFile() {
    return Account.current().claudeSettings();
  }

  /** Returns the rules that have an equivalent. */
  public Policy policy() {
    return policy;
  }

  /** Returns a printable line for each rule that was left out, with its place and the reason. */
  public List<String> skipped() {
    return skipped;
  }
}
