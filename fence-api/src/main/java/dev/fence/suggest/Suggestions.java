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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns violations into the grants that would allow them. */
public final class Suggestions {
  /** The command chose the target, so it must not pass for a wildcard or an address block. */
  private static final Pattern ENDPOINT =
      Pattern.compile("([\\w.-]+|\\[[0-9a-fA-F:.]+])(?::(\\d{1,5}))?");

  private static final List<String> WEB_PORTS = List.of("80", "443");
  private static final List<String> DOCKER_PORTS = List.of("2375", "2376");

  private final Rules rules;
  private final OffLimits offLimits;
  private final PathGrants writes;
  private final List<Violation> reads = new ArrayList<>();
  private final Set<Settings> others = new LinkedHashSet<>();

  private Suggestions(Rules rules, Account account) {
    this.rules = rules;
    offLimits = new OffLimits(rules, account);
    writes = new PathGrants(Key.ALLOW_WRITE, rules.files(), offLimits);
  }

  /** Returns one set of settings for each grant. */
  public static List<Settings> of(List<Violation> violations, Rules rules, Account account) {
    List<Violation> wanted =
        violations.stream().filter(each -> !each.harmless() && !each.explicit()).toList();
    if (wanted.isEmpty()) {
      return List.of();
    }
    Suggestions suggestions = new Suggestions(rules, account);
    wanted.forEach(suggestions::add);
    return suggestions.grants();
  }

  private void add(Violation violation) {
    String target = violation.target();
    switch (violation.kind()) {
      case WRITE, READ -> addPath(violation);
      case HOST, PORT -> addEndpoint(violation);
      case SOCKET -> {
        if (offLimits.mayConnect(target)) {
          addOther(Key.ALLOW_UNIX_SOCKETS, Glob.escape(target));
        }
      }
      default -> {}
    }
  }

  private void addPath(Violation violation) {
    String path = violation.target();
    if (path.equals("/dev/ptmx")) {
      addOther(Key.ALLOW_PTY, "true");
    } else if (!path.startsWith("/") || Devices.governs(path)) {
      return;
    } else if (violation.kind() == Violation.Kind.WRITE) {
      writes.add(path, violation.operation().equals("mkdir") || isFolder(path));
    } else {
      reads.add(violation);
    }
  }

  private void addEndpoint(Violation violation) {
    Matcher endpoint = ENDPOINT.matcher(violation.target());
    if (!endpoint.matches()) {
      return;
    }
    String host = endpoint.group(1);
    String port = endpoint.group(2);
    if (violation.kind() == Violation.Kind.PORT) {
      if (port != null
          && !DOCKER_PORTS.contains(port)
          && rules.settings().flag(Key.ALLOW_LOCAL_OUTBOUND, true)) {
        addOther(Key.LOCAL_PORTS, port);
      }
    } else if (!host.matches("(?i)(metadata|instance-data)(\\..*)?")) {
      boolean wholeHost = port == null || (WEB_PORTS.contains(port) && !mentions(host));
      addOther(Key.ALLOWED_DOMAINS, wholeHost ? host : host + ":" + port);
    }
  }

  /** A policy that allows a host by port means to keep its other ports shut. */
  private boolean mentions(String host) {
    return rules.hosts().check(host, 0).allowed();
  }

  private void addOther(Key key, String value) {
    try {
      others.add(CheckedSettings.EMPTY.with(key, value));
    } catch (SandboxException noRuleCanSayIt) {
      // The violation is still reported.
    }
  }

  private List<Settings> grants() {
    List<Settings> grants = new ArrayList<>(writes.grants());
    PathGrants readable = new PathGrants(Key.ALLOW_READ, rules.files(), offLimits);
    for (Violation read : reads) {
      // Programs probe for many files that are not there.
      if (!writes.covers(read.target()) && Files.exists(PathText.toPath(read.target()))) {
        readable.add(read.target(), isFolder(read.target()));
      }
    }
    grants.addAll(readable.grants());
    grants.addAll(others);
    return grants;
  }

  private static boolean isFolder(String path) {
    return Files.isDirectory(PathText.toPath(path));
  }
}
