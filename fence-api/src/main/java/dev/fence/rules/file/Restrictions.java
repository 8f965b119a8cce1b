package dev.fence.rules.file;

import static java.util.Objects.requireNonNull;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The denies and the protected paths that are known by place, as they lead at one moment.
 *
 * <p>A later resolution only adds places. Otherwise a command could lift a deny for the next one by
 * removing a symlink. Grants are never resolved again, since a command could plant one.
 */
final class Restrictions {
  final PathRules writeDenies;
  final PathRules readDenies;

  /** Labelled with the id of their protection. */
  final PathRules pinned;

  final HostSnapshot seen = new HostSnapshot();

  private final Settings settings;
  private final PathContext around;
  private final Set<String> roots;
  private final ProtectedPaths protectedPaths;
  private final LetterCase letterCase;
  private final Restrictions first;
  private volatile @Nullable List<PathRule> deniesInAnyCase;

  Restrictions(
      Settings settings,
      PathContext around,
      Set<String> roots,
      ProtectedPaths protectedPaths,
      LetterCase letterCase,
      @Nullable Restrictions last) {
    this.settings = settings;
    this.around = around;
    this.roots = roots;
    this.protectedPaths = protectedPaths;
    this.letterCase = letterCase;
    first = last == null ? this : last.first;
    Function<String, RealPath> resolver = path -> resolve(path, last == null);
    writeDenies =
        index(
            PathRule.resolve("denyWrite", settings.list(Key.DENY_WRITE), around, resolver),
            last,
            of -> of.writeDenies);
    readDenies =
        index(
            PathRule.resolve("denyRead", settings.list(Key.DENY_READ), around, resolver),
            last,
            of -> of.readDenies);
    pinned = index(resolvePinned(resolver), last, of -> of.pinned);
  }

  /** Returns these as they lead now, which is this object if nothing has moved. */
  Restrictions current() {
    return seen.isOutdated()
        ? new Restrictions(settings, around, roots, protectedPaths, letterCase, this)
        : this;
  }

  /** Returns the read denies whose place may have other spellings. */
  List<PathRule> readDeniesInAnyCase() {
    List<PathRule> found = deniesInAnyCase;
    if (found == null) {
      Map<String, Boolean> known = new HashMap<>();
      found = readDenies.all().stream().filter(deny -> hasSpellings(deny.base(), known)).toList();
      deniesInAnyCase = found;
    }
    return found;
  }

  private boolean hasSpellings(String path, Map<String, Boolean> known) {
    Set<String> existing = seen.folders();
    for (String at = path; at.length() > 1; at = PathText.parent(at)) {
      String folder = PathText.parent(at);
      if (existing.contains(folder) && known.computeIfAbsent(folder, letterCase::mayBeIgnoredIn)) {
        return true;
      }
    }
    return false;
  }

  /** A loop of symlinks is an error in a new policy. One that forms later leads nowhere. */
  private RealPath resolve(String path, boolean strict) {
    RealPath real = seen.resolve(path);
    if (real != null) {
      return real;
    }
    return strict
        ? RealPath.onHost("/", path)
        : requireNonNull(RealPath.walk("/", path, (at, last) -> null));
  }

  private List<PathRule> resolvePinned(Function<String, RealPath> resolver) {
    List<PathRule> rules = new ArrayList<>();
    if (protectedPaths.active().contains(BuiltIn.POLICY_FILE)) {
      for (String file : around.policyFiles()) {
        rules.add(PathRule.literal(BuiltIn.POLICY_FILE.id(), resolver.apply(file)));
      }
    }
    List<String> candidates = new ArrayList<>();
    protectedPaths.active().forEach(builtIn -> candidates.addAll(builtIn.paths()));
    candidates.addAll(List.of(".idea/workspace.xml", ".idea/runConfigurations"));
    for (String name : BuiltIn.IN_GIT_DIRECTORY.keySet()) {
      candidates.addAll(List.of(name, ".git/" + name));
    }
    for (String root : roots) {
      if (!seen.noteExistence(root, candidates)) {
        continue;
      }
      protectedPaths
          .existingIn(root)
          .forEach((path, by) -> rules.add(PathRule.literal(by.id(), resolver.apply(path))));
    }
    return rules;
  }

  /** Keeps the places of the first resolution, and those of later ones while they exist. */
  private PathRules index(
      List<PathRule> now, @Nullable Restrictions last, Function<Restrictions, PathRules> kind) {
    if (last != null) {
      Set<String> known = new HashSet<>();
      now.forEach(rule -> known.add(identity(rule)));
      Stream.concat(
              kind.apply(first).all().stream(),
              kind.apply(last).all().stream()
                  .filter(rule -> Files.exists(PathText.toPath(rule.base()))))
          .filter(rule -> known.add(identity(rule)))
          .forEach(
              rule -> {
                seen.resolve(rule.base());
                now.add(rule);
              });
    }
    return new PathRules(now, roots, letterCase::mayBeIgnoredIn);
  }

  private static String identity(PathRule rule) {
    Glob glob = rule.glob();
    return rule.label() + '\0' + rule.base() + '\0' + (glob == null ? "" : glob.names());
  }
}
