package dev.fence.macos;

import dev.fence.Violation.Kind;
import dev.fence.policy.Key;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Explains the kernel's denials in terms of the policy. The log names no rule. */
final class Refusals {
  private static final Pattern ADDRESS = Pattern.compile("(?:remote:|local:)?(.*):(\\d{1,5})");

  /** What the system's libraries try in every process, and do without. */
  private static final Pattern ROUTINE_CALL =
      Pattern.compile(
          "(sysctl-read|system-(info|socket|fsctl|audit)|user-preference-read|iokit-.*"
              + "|process-info.*|file-ioctl|file-issue-extension|distributed-notification-post"
              + "|mach-lookup com\\.apple\\.(diagnosticd|analyticsd|cfprefsd|tccd|lsd|logd"
              + "|distributed_notifications|SystemConfiguration|CoreServices|coreservices\\.launch"
              + "|DiskArbitration|PowerManagement|dnssd|windowserver|metadata)[^ ]*)( .*)?");

  /** Node opens its terminal again by name, and bash asks which temp folder it may write. */
  private static final Pattern ROUTINE_FILE =
      Pattern.compile(
          "/(\\.CFUserTextEncoding|\\.GlobalPreferences[^/]*|Library/Preferences/Logging/.*"
              + "|xcrun_db[^/]*)$|^/dev/ttys[0-9]+$|^/private(/var)?/tmp$");

  private static final Verdict STRICTER =
      Verdict.forbid(
          "the macOS profile (it guards a protected or denied path at or below this one)",
          "do this before the command starts, or lift that rule");

  private final Rules rules;

  Refusals(Rules rules) {
    this.rules = rules;
  }

  Refusal of(Denial denial) {
    return explain(denial.operation(), denial.target()).by(denial.pid(), denial.process());
  }

  private Refusal explain(String operation, String target) {
    boolean path = target.startsWith("/");
    if (path && operation.startsWith("process-exec")) {
      return execution(target);
    }
    if (path && operation.matches("file-(read.*|write.*|link|clone)")) {
      Refusal refusal = file(operation, target);
      boolean routine = !refusal.verdict().explicit() && ROUTINE_FILE.matcher(target).find();
      return routine ? refusal.asNoise() : refusal;
    }
    if (operation.startsWith("network-")) {
      boolean outbound = operation.equals("network-outbound");
      return path ? socket(outbound, target) : network(outbound, target);
    }
    return call(operation, target);
  }

  private Refusal execution(String path) {
    Verdict read = rules.files().checkRead(RealPath.plain(path));
    if (!read.allowed()) {
      return Refusal.of(Kind.READ, "execute", path, read);
    }
    Verdict command = rules.commands().checkLaunch(List.of(path)).verdict();
    return Refusal.of(Kind.COMMAND, "run", PathText.name(path), refusing(command));
  }

  private Refusal file(String operation, String path) {
    RealPath real = RealPath.plain(path);
    if (operation.startsWith("file-read") || operation.equals("file-clone")) {
      return Refusal.of(Kind.READ, "read", path, refusing(rules.files().checkRead(real)));
    }
    String act =
        switch (operation) {
          case "file-write-create" -> "create";
          case "file-write-unlink" -> "delete";
          case "file-write-mode", "file-write-setugid" -> "chmod";
          case "file-write-owner" -> "chown";
          case "file-link" -> "link";
          default -> "write";
        };
    Verdict verdict = rules.files().checkWrite(real, FileRules.Shape.OTHER);
    return Refusal.of(Kind.WRITE, act, path, refusing(verdict));
  }

  private Refusal socket(boolean outbound, String path) {
    if (!outbound) {
      Verdict verdict = rules.files().checkWrite(RealPath.plain(path), FileRules.Shape.OTHER);
      return Refusal.of(Kind.SOCKET, "bind", path, refusing(verdict));
    }
    Refusal refusal =
        Refusal.of(Kind.SOCKET, "connect", path, refusing(rules.files().checkSocket(path)));
    // Even the lookup of localhost asks the resolver first.
    boolean routine = path.equals(NetworkSection.RESOLVER) || path.endsWith("/run/syslog");
    return routine ? refusal.asNoise() : refusal;
  }

  /** Recent versions of macOS log the port, and a star in place of the address. */
  private Refusal network(boolean outbound, String target) {
    Matcher address = ADDRESS.matcher(target);
    if (!address.matches()) {
      return call(outbound ? "network-outbound" : "network-inbound", target).asNoise();
    }
    String host = address.group(1);
    int port = Integer.parseInt(address.group(2));
    String place = host + ":" + port;
    if (!outbound) {
      Verdict verdict =
          Verdict.needsSetting(
              "default (no listening)", "see network.allowLocalBinding in the policy reference");
      return Refusal.of(Kind.PORT, "listen", place, verdict);
    }
    if (host.matches("127\\..*|\\[?::1]?|localhost")) {
      return Refusal.of(Kind.PORT, "connect", place, refusing(rules.hosts().check(host, port)));
    }
    String remedy =
        "make the program use $HTTPS_PROXY or $ALL_PROXY"
            + (host.equals("*") ? ", or add allowLocalPort(" + port + ") if it is local" : "");
    return Refusal.of(
        Kind.HOST, "connect", place, Verdict.needsSetting("default (only the proxy)", remedy));
  }

  private static Refusal call(String operation, String target) {
    String call = (operation + " " + target).strip();
    Verdict verdict =
        switch (operation) {
          case "mach-lookup" -> service(Key.MACH_LOOKUP, target);
          case "mach-register" -> service(Key.MACH_REGISTER, target);
          case "pseudo-tty" ->
              Verdict.needsSetting("default (minimal devices)", "set allowPty in the policy");
          default -> Verdict.forbid("default (macOS profile)", "do this outside the sandbox");
        };
    Refusal refusal = Refusal.of(Kind.CALL, "call", call, verdict);
    return ROUTINE_CALL.matcher(call).matches() ? refusal.asNoise() : refusal;
  }

  private static Verdict service(Key key, String name) {
    return Verdict.needsSetting(
        "default (basic Mach services)",
        "add " + Text.quoted(name) + " to " + key.path() + " in the policy");
  }

  /** The profile denies a little more than the policy does. */
  private static Verdict refusing(Verdict policy) {
    return policy.allowed() ? STRICTER : policy;
  }
}
