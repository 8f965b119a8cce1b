package dev.fence.rules;

import dev.fence.Protection;
import dev.fence.policy.Settings;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.HostRules;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * A policy resolved against a working directory: one decision class for each question.
 *
 * @param waived the protections that the caller gave up
 */
public record Rules(
    Settings settings,
    Set<Protection> waived,
    FileRules files,
    HostRules hosts,
    CommandRules commands,
    EnvironmentRules environment,
    Limits limits) {

  /** Resolves settings. */
  public static Rules resolve(Settings written, Set<Protection> waived, PathContext around) {
    Settings settings = RuleTypos.held(written, around);
    return new Rules(
        settings,
        Set.copyOf(waived),
        new FileRules(settings, around),
        HostRules.of(settings),
        CommandRules.of(settings),
        new EnvironmentRules(settings),
        Limits.of(settings));
  }

  /** Returns these rules with {@link FileRules#current} file rules. */
  public Rules current() {
    FileRules now = files.current();
    return now == files
        ? this
        : new Rules(settings, waived, now, hosts, commands, environment, limits);
  }

  /**
   * Returns these rules as secrets and recordings need them.
   *
   * @param replayed the hosts that a recording answers for
   * @param variables the last change to each command's environment
   */
  public Rules intercepted(Set<Endpoint> replayed, UnaryOperator<Map<String, String>> variables) {
    return new Rules(
        settings,
        waived,
        files,
        HostRules.of(settings, replayed),
        commands,
        new EnvironmentRules(settings, variables),
        limits);
  }

  /** Resolves settings that extend these, as a session's grant does. */
  public Rules extendedTo(Settings written, List<String> morePolicyFiles) {
    Settings all = RuleTypos.held(written, files.context());
    return new Rules(
        all,
        waived,
        files.extendedTo(all, morePolicyFiles),
        HostRules.of(all),
        commands.extendedTo(all),
        new EnvironmentRules(all),
        limits);
  }

  /** Returns whether the caller still wants a protection. */
  public boolean wants(Protection protection) {
    return !waived.contains(protection);
  }
}
