package dev.fence.config;

import dev.fence.policy.Settings;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Settings, and where they came from.
 *
 * @param chain the names of their files and templates, the farthest parent first
 */
public record LoadedPolicy(
    Settings settings, List<Path> files, List<String> chain, List<String> warnings) {

  /** Returns settings that came from no file. */
  public static LoadedPolicy of(Settings settings) {
    return new LoadedPolicy(settings, List.of(), List.of(), List.of());
  }

  /** Returns the same origin with other settings. */
  public LoadedPolicy with(Settings changed) {
    return new LoadedPolicy(changed, files, chain, warnings);
  }

  /** Returns these settings as extended by a child's. */
  public LoadedPolicy extendedBy(LoadedPolicy child) {
    return new LoadedPolicy(
        settings.extendedBy(child.settings),
        union(files, child.files),
        union(chain, child.chain),
        union(warnings, child.warnings));
  }

  private static <T> List<T> union(List<T> first, List<T> second) {
    Set<T> all = new LinkedHashSet<>(first);
    all.addAll(second);
    return List.copyOf(all);
  }
}
