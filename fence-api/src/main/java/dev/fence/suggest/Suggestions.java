package dev.fence.suggest;

import dev.fence.SandboxException;
import dev.fence.Violation;
import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.Glob;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns violations into the grants that would allow them. */
public final class Suggestions {
  /** The command chose the target, so it must not pass for a wildcard or an address block. */
  private static final Pattern ENDPOINT =
      Pattern.compile("([\\w.-]+|\\[[0-9a-fA-F:.]+])(?::(\\d{1,5}))?");

  private static final List<String> WEB_PORTS = List.of("80", "443");
  private static final List<String> DOCKER_PORTS = List.of("2375", "2376");

  private record Act(Violation.Kind kind, String operation, String target) {
    boolean isOnFile(Violation.Kind wanted) {
      return kind == wanted && target.startsWith("/") && !Devices.governs(target);
    }
  }

  private final Rules rules;
  private final OffLimits offLimits;

  /** Prepares to make suggestions for commands under these rules. */
  public Suggestions(Rules rules, Account account) {
    this.rules = rules;
    offLimits = new OffLimits(rules, account);
  }

  /** Returns one set of settings for each grant. */
  public static List<Settings> of(List<Violation> violations, Rules rules, Account account) {
    List<Act> wanted =
        violations.stream()
            .filter(each -> !each.harmless() && !each.explicit())
            .map(each -> new Act(each.kind(), each.operation(), each.target()))
            .toList();
    return wanted.isEmpty() ? List.of() : new Suggestions(rules, account).grants(wanted);
  }

  /** Returns the grant for one act that no rule allows, if there is a safe one. */
  public Optional<Settings> forOne(Violation.Kind kind, String operation, String target) {
    return grants(List.of(new Act(kind, operation, target))).stream().findFirst();
  }

  /** Returns whether a path is none of the known places of credentials. */
  public boolean isSafeToRead(String path) {
    return offLimits.mayRead(path);
  }

  private List<Settings> grants(List<Act> acts) {
    PathGrants writes = new PathGrants(Key.ALLOW_WRITE, rules.files(), offLimits);
    acts.stream()
        .filter(act -> act.isOnFile(Violation.Kind.WRITE))
        .forEach(
            act -> writes.add(act.target, act.operation.equals("mkdir") || isFolder(act.target)));
    List<Settings> grants = new ArrayList<>(writes.grants());
    PathGrants reads = new PathGrants(Key.ALLOW_READ, rules.files(), offLimits);
    acts.stream()
        .filter(act -> act.isOnFile(Violation.Kind.READ) && !writes.covers(act.target))
        // Programs probe for many files that are not there.
        .filter(act -> Files.exists(PathText.toPath(act.target)))
        .forEach(act -> reads.add(act.target, isFolder(act.target)));
    grants.addAll(reads.grants());
    acts.stream().flatMap(act -> otherGrant(act).stream()).distinct().forEach(grants::add);
    return grants;
  }

  private Optional<Settings> otherGrant(Act act) {
    return switch (act.kind) {
      case WRITE, READ ->
          act.target.matches("/dev/(pts/)?ptmx")
              ? setting(Key.ALLOW_PTY, "true")
              : Optional.empty();
      case HOST, PORT -> forEndpoint(rules, act.kind, act.target);
      case SOCKET ->
          offLimits.mayConnect(act.target)
              ? setting(Key.ALLOW_UNIX_SOCKETS, Glob.escape(act.target))
              : Optional.empty();
      default -> Optional.empty();
    };
  }

  /** Returns the grant for a host or a port, if there is a safe one. It does not read the disk. */
  public static Optional<Settings> forEndpoint(Rules rules, Violation.Kind kind, String target) {
    Matcher endpoint = ENDPOINT.matcher(target);
    if (!endpoint.matches()) {
      return Optional.empty();
    }
    String host = endpoint.group(1);
    String port = endpoint.group(2);
    if (kind == Violation.Kind.PORT) {
      return port != null
              && !DOCKER_PORTS.contains(port)
              && rules.settings().flag(Key.ALLOW_LOCAL_OUTBOUND, true)
          ? setting(Key.LOCAL_PORTS, port)
          : Optional.empty();
    }
    boolean wholeHost = port == null || (WEB_PORTS.contains(port) && !mentions(rules, host));
    return host.matches("(?i)(metadata|instance-data)(\\..*)?")
        ? Optional.empty()
        : setting(Key.ALLOWED_DOMAINS, wholeHost ? host : host + ":" + port);
  }

  /** A policy that allows a host by port means to keep its other ports shut. */
  private static boolean mentions(Rules rules, String host) {
    return rules.hosts().check(host, 0).allowed();
  }

  private static Optional<Settings> setting(Key key, String value) {
    try {
      return Optional.of(CheckedSettings.EMPTY.with(key, value));
    } catch (SandboxException noRuleCanSayIt) {
      return Optional.empty();
    }
  }

  private static boolean isFolder(String path) {
    return Files.isDirectory(PathText.toPath(path));
  }
}
