package dev.fence.macos;

import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathRule;
import dev.fence.text.PathText;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Turns paths and path rules into filters. */
final class PathFilters {
  private static final List<String> IN_PRIVATE = List.of("/tmp", "/var", "/etc");
  private static final String DATA_VOLUME = "/System/Volumes/Data";

  private PathFilters() {}

  /** Returns the ways in which the kernel may spell a path. A rule for another one is dead. */
  static Set<String> spellings(String path) {
    Set<String> all = new LinkedHashSet<>();
    for (String form :
        List.of(
            path,
            Normalizer.normalize(path, Normalizer.Form.NFC),
            Normalizer.normalize(path, Normalizer.Form.NFD))) {
      all.add(form);
      if (IN_PRIVATE.stream().anyMatch(link -> PathText.isWithin(form, link))) {
        all.add("/private" + form);
      } else if (form.startsWith(DATA_VOLUME + "/")) {
        // A firmlink, which resolving symlinks leaves in place.
        all.add(form.substring(DATA_VOLUME.length()));
      }
    }
    return all;
  }

  /** Returns filters for these very paths. */
  static List<Filter> exactly(Collection<String> paths) {
    return paths.stream().flatMap(path -> spellings(path).stream()).map(Filter::literal).toList();
  }

  /** Returns filters for these paths and all below them. */
  static List<Filter> trees(Collection<String> paths) {
    return paths.stream().flatMap(path -> spellings(path).stream()).map(Filter::subpath).toList();
  }

  /**
   * Returns filters for the paths that go on from one of these folders as an expression says. It
   * counts the names of the folder and does not spell them, so that one serves many folders.
   */
  static List<Filter> from(Collection<String> folders, String regex) {
    Map<Integer, List<Filter>> byDepth = new TreeMap<>();
    for (String folder : folders) {
      for (String spelling : spellings(folder)) {
        byDepth
            .computeIfAbsent(PathText.names(spelling).size(), depth -> new ArrayList<>())
            .add(Filter.subpath(spelling));
      }
    }
    List<Filter> filters = new ArrayList<>();
    byDepth.forEach(
        (depth, places) ->
            filters.add(
                Filter.anyOf(places)
                    .and(Filter.regex("^" + GlobTranslator.NAME.repeat(depth) + regex))));
    return filters;
  }

  /** Returns filters for what a glob covers when it starts in any of these folders. */
  static List<Filter> glob(Collection<String> folders, List<String> names, GlobTranslator fit) {
    return from(folders, fit.names(names) + GlobTranslator.AND_BELOW);
  }

  /** Returns filters for what these grants cover. */
  static List<Filter> granted(Collection<PathRule> grants) {
    List<Filter> filters = new ArrayList<>();
    for (PathRule grant : grants) {
      List<String> base = List.of(grant.base());
      Glob glob = grant.glob();
      filters.addAll(glob == null ? trees(base) : glob(base, glob.names(), GlobTranslator.NARROW));
    }
    return filters;
  }

  /** Returns a filter for what the grants that start inside a folder cover. */
  static Filter grantedBelow(String folder, Collection<PathRule> grants) {
    return Filter.anyOf(
        granted(
            grants.stream()
                .filter(grant -> PathText.isWithin(grant.base(), folder))
                .filter(grant -> grant.glob() != null || !grant.base().equals(folder))
                .toList()));
  }

  /** Returns the folders above a path, the root left out. */
  static List<String> above(String path) {
    List<String> folders = new ArrayList<>();
    for (String at = PathText.parent(path); at.length() > 1; at = PathText.parent(at)) {
      folders.add(at);
    }
    return folders;
  }
}
