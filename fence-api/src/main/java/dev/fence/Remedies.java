package dev.fence;

import static java.util.Objects.requireNonNull;

import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.Glob;
import dev.fence.rules.host.Host;
import dev.fence.spi.Refusal;
import dev.fence.suggest.Suggestions;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Words what to do about a refusal. The grant that it names is the one that {@link
 * Result#suggestions()} would offer, or less. It reads the disk, so it is asked only when someone
 * wants to know. Thread-safe.
 */
final class Remedies {
  private final Rules rules;
  private final RemedyStyle style;
  private final @Nullable ChangeTracker tracker;
  private @Nullable Suggestions suggestions;

  Remedies(Rules rules, RemedyStyle style, @Nullable ChangeTracker tracker) {
    this.tracker = tracker;
    this.rules = rules;
    this.style = style;
  }

  /** Returns a remedy that is worded when it is first asked for, and then stays the same. */
  Supplier<String> later(Violation.Kind kind, String operation, String target, Verdict verdict) {
    AtomicReference<@Nullable String> worded = new AtomicReference<>();
    return () ->
        requireNonNull(
            worded.updateAndGet(old -> old != null ? old : of(kind, operation, target, verdict)));
  }

  /** Returns the answer to a {@code check} method. */
  Decision decision(Violation.Kind kind, String target, Verdict verdict) {
    return new Decision(verdict, later(kind, "check", target, verdict));
  }

  /** Returns the answer about a host. Port 0 stands for any. */
  Decision decisionOnHost(String host, int port) {
    Verdict verdict = rules.hosts().check(host, port);
    Host parsed = verdict.grantable() ? Host.parse(host) : null;
    if (parsed == null) {
      return new Decision(verdict);
    }
    if (parsed.isLocal() && port == 0) {
      return new Decision(verdict, () -> "allow the port that is needed");
    }
    return decision(
        parsed.isLocal() ? Violation.Kind.PORT : Violation.Kind.HOST,
        parsed.withPort(port),
        verdict);
  }

  /** Returns a remedy at once. That for a host or a port is worded without the disk. */
  String of(Refusal refusal) {
    return of(refusal.kind(), refusal.operation(), refusal.target(), refusal.verdict());
  }

  private String of(Violation.Kind kind, String operation, String target, Verdict verdict) {
    String forJournal = tracker == null ? null : tracker.remedyFor(verdict).orElse(null);
    if (forJournal != null) {
      return forJournal;
    }
    if (verdict.explicit()) {
      // A test cannot narrow the rules of its suite.
      boolean exception =
          style == RemedyStyle.ANNOTATION
              && kind == Violation.Kind.READ
              && suggestions().isSafeToRead(target);
      return verdict.remedy() + (exception ? ", or name a longer path in allowRead" : "");
    }
    if (!verdict.grantable()) {
      return verdict.remedy();
    }
    Settings grant =
        kind == Violation.Kind.HOST || kind == Violation.Kind.PORT
            ? Suggestions.forEndpoint(rules, kind, target).orElse(null)
            : suggestions().forOne(kind, operation, target).orElse(null);
    if (grant == null) {
      return withoutGrant(kind, target);
    }
    if (style == RemedyStyle.ANNOTATION && isOutputFile(kind, operation, target)) {
      // A test's failure lists all that it wrote, so it needs no whole folder.
      grant = CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, Glob.escape(target));
    }
    String spelt = style.spell(grant);
    return Text.printable(spelt).equals(spelt)
        ? "add " + spelt
        : "its name cannot be printed; take the rule from the suggested policy";
  }

  private synchronized Suggestions suggestions() {
    if (suggestions == null) {
      suggestions = new Suggestions(rules, Account.current());
    }
    return suggestions;
  }

  private static boolean isOutputFile(Violation.Kind kind, String operation, String path) {
    String temporary = "(?i)/\\.|(lock|te?mp|\\d{4})[^/]*$";
    return kind == Violation.Kind.WRITE
        && operation.equals("create")
        && Files.isDirectory(PathText.toPath(PathText.parent(path)))
        && !Pattern.compile(temporary).matcher(path).find();
  }

  private static String withoutGrant(Violation.Kind kind, String target) {
    if (Devices.governs(target)) {
      return "no grant is suggested for a device; see devices.allow in the policy reference";
    }
    if (kind == Violation.Kind.READ && !Files.exists(PathText.toPath(target))) {
      return "no grant is needed, since there is no such file";
    }
    String danger =
        switch (kind) {
          case WRITE -> "it could expose credentials, or change what runs outside the sandbox";
          case READ -> "it could expose credentials";
          default -> "it could give control of the host or of its keys";
        };
    return "no grant is suggested, since " + danger + "; if you trust this step, run it outside";
  }
}
