package dev.fence;

import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Tells which refusals of one command are noise, and which the policy says not to report. */
final class ViolationFilter {
  private static final Pattern NOISY_WRITE =
      Pattern.compile(
          "/(hsperfdata_[^/]+|__pycache__)(/|$)|/\\.attach_pid\\d+$|/\\.npm/_logs(/|$)"
              + "|/_update-notifier-last-checked$|/\\.cache/JNA(/|$)"
              + "|^/var/cache/fontconfig(/|$)|^/proc/\\d+/oom_score_adj$");

  private final Rules rules;
  private final List<String> argv;

  ViolationFilter(Rules rules, List<String> argv) {
    this.rules = rules;
    this.argv = argv;
  }

  static boolean isNoise(Refusal refusal) {
    return refusal.harmless()
        || (refusal.kind() == Violation.Kind.WRITE
            && !refusal.verdict().explicit()
            && NOISY_WRITE.matcher(refusal.target()).find());
  }

  boolean ignores(Refusal refusal) {
    // A program that cannot start has no way to say so itself.
    if (refusal.kind() == Violation.Kind.READ
        && !refusal.operation().equals("execute")
        && !refusal.operation().equals(Refusal.FOLLOW)
        && rules.settings().flag(Key.QUIET_READS)
        && !rules.settings().flag(Key.REPORT_READS)) {
      return true;
    }
    for (Map.Entry<String, List<String>> entry :
        rules.settings().listMap(Key.IGNORE_VIOLATIONS).entrySet()) {
      if (appliesTo(entry.getKey(), refusal.process())
          && entry.getValue().stream().anyMatch(pattern -> covers(pattern, refusal.target()))) {
        return true;
      }
    }
    return false;
  }

  private boolean appliesTo(String command, String process) {
    boolean script = argv.size() > 2 && argv.get(1).equals("-c");
    String rest = String.join(" ", argv.subList(1, argv.size()));
    String line = script ? argv.get(2) : PathText.name(argv.get(0)) + " " + rest;
    return command.equals("*") || command.equals(process) || (line + " ").startsWith(command + " ");
  }

  /** A pattern covers the target that it spells, the paths below it, and the ports of a host. */
  private boolean covers(String pattern, String target) {
    PathContext around = rules.files().context();
    String spelt = pattern.replaceFirst("(?<=.)/(\\*\\*)?$", "");
    if (target.startsWith("/") && !spelt.startsWith("/") && !spelt.startsWith("*")) {
      spelt =
          spelt.startsWith("~")
              ? around.home() + spelt.substring(1)
              : PathText.child(around.directory(), spelt);
    }
    String regex = Pattern.quote(spelt).replaceAll("\\*+", "\\\\E.*\\\\Q") + "([/: ].*)?";
    return Pattern.compile(regex, Pattern.DOTALL).matcher(target).matches();
  }
}
