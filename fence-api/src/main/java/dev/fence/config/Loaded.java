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
public record Loaded(
    Settings settings, List<Path> files, List<String> chain, List<String> warnings) {

  /** Returns settings that came from no file. */
  public static Loaded of(Settings settings) {
    return new Loaded(settings, List.of(), List.of(), List.of());
  }

  /** Returns the same origin with other settings. */
  public Loaded with(Settings changed) {
    return new Loaded(changed, files, chain, warnings);
  }

  /** Returns these settings as extended by a child's. */
  public Loaded extendedBy(Loaded child) {
    return new Loaded(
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
