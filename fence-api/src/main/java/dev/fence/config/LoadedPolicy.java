package dev.fence.config;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Settings, and where they came from.
 *
 * @param chain the names of their files and templates, the farthest parent first
 * @param homeGrants the grants with which templates open the real home, and which a private home
 *     therefore replaces
 */
public record LoadedPolicy(
    Settings settings,
    List<Path> files,
    List<String> chain,
    List<String> warnings,
    List<String> homeGrants) {

  public LoadedPolicy {
    if (settings.has(Key.PRIVATE_HOME)) {
      settings =
          settings
              .without(Key.ALLOW_READ, homeGrants::contains)
              .without(Key.ALLOW_WRITE, homeGrants::contains);
    }
  }

  /** Describes settings that are not a template's. */
  public LoadedPolicy(
      Settings settings, List<Path> files, List<String> chain, List<String> warnings) {
    this(settings, files, chain, warnings, List.of());
  }

  /** Returns settings that came from no file. */
  public static LoadedPolicy of(Settings settings) {
    return new LoadedPolicy(settings, List.of(), List.of(), List.of());
  }

  /** Returns the same origin with other settings. */
  public LoadedPolicy with(Settings changed) {
    return new LoadedPolicy(changed, files, chain, warnings, homeGrants);
  }

  /** Returns these settings as extended by a child's. */
  public LoadedPolicy extendedBy(LoadedPolicy child) {
    return new LoadedPolicy(
        settings.extendedBy(child.settings),
        union(files, child.files),
        union(chain, child.chain),
        union(warnings, child.warnings),
        union(homeGrants, child.homeGrants));
  }

  private static <T> List<T> union(List<T> first, List<T> second) {
    Set<T> all = new LinkedHashSet<>(first);
    all.addAll(second);
    return List.copyOf(all);
  }
}
