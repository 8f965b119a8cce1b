package dev.fence.macos;

import dev.fence.rules.file.BuiltIn;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The built-in write protections, as filters over the folders that a survey found. */
final class BuiltInRules {
  private static final String GIT = GlobTranslator.WIDE.plain("/.git");

  private final Survey survey;
  private final Set<String> paths = new TreeSet<>();
  private final Set<String> inGit = new TreeSet<>();
  private final Filter unlisted;

  BuiltInRules(ProfileText profile, Set<BuiltIn> active, Survey survey) {
    this.survey = survey;
    active.forEach(builtIn -> paths.addAll(builtIn.paths()));
    BuiltIn.IN_GIT_DIRECTORY.forEach(
        (name, builtIn) -> {
          if (active.contains(builtIn)) {
            inGit.add(name);
          }
        });
    unlisted = profile.define("in-unlisted-folder", PathFilters.trees(survey.unlisted()));
  }

  static boolean startsProtectedPath(String name) {
    return name.equals(".git")
        || Stream.of(BuiltIn.values())
            .flatMap(builtIn -> builtIn.paths().stream())
            .anyMatch(path -> PathText.isWithin(path, name));
  }

  /** Returns the protected entries of the git directories that were found. */
  List<String> inGitDirectories() {
    return survey.gitDirectories().stream()
        .flatMap(folder -> inGit.stream().map(name -> PathText.child(folder, name)))
        .toList();
  }

  /** Returns what may not be written at all. */
  List<Filter> unwritable() {
    List<Filter> filters = new ArrayList<>();
    if (!paths.isEmpty()) {
      filters.addAll(PathFilters.from(survey.listed(), choice(paths) + GlobTranslator.AND_BELOW));
      filters.add(inUnlisted(choice(paths) + GlobTranslator.AND_BELOW));
      filters.add(aroundModules(choice(paths)));
    }
    if (!inGit.isEmpty()) {
      filters.addAll(
          PathFilters.from(survey.gitDirectories(), choice(inGit) + GlobTranslator.AND_BELOW));
      String nested =
          "(" + choice(List.of("modules", "worktrees")) + "(" + GlobTranslator.NAME + ")+)?";
      filters.add(inUnlisted(GIT + nested + choice(inGit) + GlobTranslator.AND_BELOW));
      filters.add(aroundModules(GIT + nested + choice(inGit)));
      // As a file or a symlink, .git says where git finds both hooks and configuration.
      inHostFolders(GIT + "$").forEach(git -> filters.add(git.except(Filter.FOLDER)));
    }
    return filters;
  }

  /**
   * Returns the folders, such as .claude, that may not be made. The kernel sees no difference
   * between making one and moving one into place with its settings inside.
   */
  List<Filter> uncreatable() {
    Set<String> leads = new TreeSet<>();
    paths.forEach(
        path -> PathFilters.above("/" + path).forEach(lead -> leads.add(lead.substring(1))));
    return leads.isEmpty() ? List.of() : inHostFolders(choice(leads) + "$");
  }

  /** Returns the git directories that the survey did not reach, which must stay in place too. */
  Filter immovable() {
    return inGit.isEmpty() ? Filter.NOTHING : inUnlisted(GIT + "$");
  }

  private List<Filter> inHostFolders(String regex) {
    List<Filter> filters = new ArrayList<>(PathFilters.from(survey.listed(), regex));
    filters.add(inUnlisted(regex));
    return filters;
  }

  private Filter inUnlisted(String regex) {
    return unlisted.and(Filter.regex(regex)).except(Filter.regex("/node_modules/"));
  }

  /** Packages are exempt, but not those inside a protected folder. */
  private Filter aroundModules(String regex) {
    return unlisted.and(Filter.regex(regex + GlobTranslator.ANY_NAMES + "/node_modules/"));
  }

  private static String choice(Collection<String> relativePaths) {
    return "/"
        + GlobTranslator.either(relativePaths.stream().map(GlobTranslator.WIDE::plain).toList());
  }
}
