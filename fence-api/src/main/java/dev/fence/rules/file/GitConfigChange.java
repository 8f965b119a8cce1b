package dev.fence.rules.file;

import dev.fence.policy.Verdict;
import dev.fence.rules.file.GitConfigText.Entry;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Judges a new version of a repository's protected {@code config} by the keys that differ. */
public final class GitConfigChange {
  /** These make git run no program and read no other file. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "branch\\..+\\.(remote|pushremote|merge|rebase|description|(vscode|gh)-merge-base)"
              + "|remote\\.(pushdefault|.+\\.(url|pushurl|fetch|tagopt|prune|gh-resolved))"
              + "|submodule\\.(active|.+\\.(url|active|branch))"
              + "|user\\.(name|email)|pull\\.(rebase|ff)|push\\.(default|autosetupremote)"
              + "|core\\.(autocrlf|eol|safecrlf|filemode|quotepath|longpaths)"
              + "|fetch\\.prune|gc\\.auto|init\\.defaultbranch|merge\\.(ff|conflictstyle)"
              + "|rebase\\.(autostash|autosquash)|rerere\\.enabled|(advice|color)\\.[a-z.]+"
              + "|lfs\\.(repositoryformatversion|.+\\.(access|locksverify))");

  private static final Pattern REMOTE_URL = Pattern.compile("remote\\..+\\.(push)?url");
  private static final Pattern NAMES_REMOTE =
      Pattern.compile("branch\\..+\\.(push)?remote|remote\\.pushdefault");

  /** Other schemes, and {@code name::address}, select a helper program. */
  private static final Pattern NETWORK_URL =
      Pattern.compile("(https?|ssh|git)://\\w\\S*|\\w[\\w.@-]*:(?!:|//)\\S+");

  private static final Pattern PLAIN_PATH =
      Pattern.compile("(file://(?=/)|(\\.\\./)*+)(?!-|~|.*(^|/)\\.\\.(/|$))[ -~&&[^:%]]+");

  private final FileRules files;
  private final String gitDirectory;

  /** Prepares to judge the configuration in a git directory. */
  public GitConfigChange(FileRules files, String gitDirectory) {
    this.files = files;
    this.gitDirectory = gitDirectory;
  }

  /** Says whether one text may take the place of another. */
  public Verdict check(byte[] before, byte[] after) {
    List<Entry> old = GitConfigText.parse(before).orElse(null);
    List<Entry> now = GitConfigText.parse(after).orElse(null);
    if (old == null || now == null) {
      return BuiltIn.GIT_CONFIG.verdict();
    }
    return changedKey(guarded(old), guarded(now))
        .or(() -> unsafeRemote(old, now))
        .map(GitConfigChange::refusal)
        .orElse(Verdict.allow("default (harmless git settings)"));
  }

  private static Verdict refusal(String key) {
    return Verdict.forbid(
        BuiltIn.GIT_CONFIG.verdict().rule(),
        "this change of "
            + Text.quoted(key.substring(0, Math.min(key.length(), 100)))
            + " could make git run a program outside the sandbox, so make it outside");
  }

  private static List<Entry> guarded(List<Entry> entries) {
    return entries.stream().filter(named(HARMLESS).negate()).toList();
  }

  /** The last of several values wins, so their order counts too. */
  private static Optional<String> changedKey(List<Entry> old, List<Entry> now) {
    int same = 0;
    while (same < old.size() && same < now.size() && old.get(same).equals(now.get(same))) {
      same++;
    }
    return (now.size() >= old.size() ? now : old).stream().skip(same).findFirst().map(Entry::name);
  }

  /**
   * A push to a folder runs the hooks there, and git takes a remote that has no URL for a folder.
   */
  private Optional<String> unsafeRemote(List<Entry> old, List<Entry> now) {
    Set<String> remotes = remotes(now);
    Set<String> dropped = remotes(old);
    dropped.removeAll(remotes);
    if (dropped.contains("origin")) {
      return Optional.of("remote.origin.url");
    }
    Set<Entry> kept = new HashSet<>(old);
    for (Entry entry : now) {
      String value = entry.plainValue();
      boolean safe = true;
      if (named(NAMES_REMOTE).test(entry)) {
        safe =
            kept.contains(entry)
                ? !dropped.contains(value)
                : value.equals(".") || remotes.contains(value) || isSafeTarget(value);
      } else if (!kept.contains(entry) && named(REMOTE_URL).test(entry)) {
        safe = isSafeTarget(value);
      } else if (!kept.contains(entry) && entry.name().matches("submodule\\..+\\.url")) {
        safe = NETWORK_URL.matcher(value).matches() || PLAIN_PATH.matcher(value).matches();
      }
      if (!safe) {
        return Optional.of(entry.name());
      }
    }
    return Optional.empty();
  }

  private static Set<String> remotes(List<Entry> entries) {
    return entries.stream()
        .filter(entry -> named(REMOTE_URL).test(entry) && entry.name().endsWith(".url"))
        .map(Entry::subsection)
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** Returns whether a URL is on the network, or a folder whose hooks no command can supply. */
  private boolean isSafeTarget(String url) {
    if (NETWORK_URL.matcher(url).matches()) {
      return true;
    }
    String path = url.replaceFirst("^file://", "");
    if (!PLAIN_PATH.matcher(url).matches()
        || !(path.startsWith("/") || PathText.name(gitDirectory).equals(".git"))) {
      return false;
    }
    RealPath target = RealPath.onHost(PathText.parent(gitDirectory), path);
    if (target.links().keySet().stream().anyMatch(this::isWritable)) {
      return false;
    }
    String folder = target.path();
    String git = exists(folder + "/.git") ? folder + "/.git" : folder;
    return exists(git + "/objects")
        ? !isWritable(git + "/hooks/update") && !isWritable(git + "/config")
        : !isWritable(folder) && !isWritable(folder + ".git");
  }

  private boolean isWritable(String path) {
    return HostView.checkWrite(files, RealPath.plain(path)).allowed();
  }

  private static boolean exists(String path) {
    return Files.exists(PathText.toPath(path));
  }

  private static Predicate<Entry> named(Pattern names) {
    return entry -> names.matcher(entry.name()).matches();
  }
}
