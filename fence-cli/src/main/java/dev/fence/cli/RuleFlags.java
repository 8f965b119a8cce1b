package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that add rules to a policy. */
final class RuleFlags {
  private static final String[] NONE = {};

  @Option(
      names = {"--allow-write", "--expose-host-path-rw"},
      paramLabel = "PATH",
      description = "Allow writing a path or a glob.")
  List<String> allowWrite = new ArrayList<>();

  @Option(
      names = "--deny-write",
      paramLabel = "PATH",
      description = "Deny writing, whatever allows it.")
  List<String> denyWrite = new ArrayList<>();

  @Option(
      names = {"--allow-read", "--expose-host-path"},
      paramLabel = "PATH",
      description = "Allow reading what is otherwise hidden.")
  List<String> allowRead = new ArrayList<>();

  @Option(names = "--deny-read", paramLabel = "PATH", description = "Deny reading and writing.")
  List<String> denyRead = new ArrayList<>();

  @Option(
      names = "--allow-unix-socket",
      paramLabel = "PATH",
      description = "Allow a Unix socket of the host.")
  List<String> allowUnixSocket = new ArrayList<>();

  @Option(
      names = "--allow-protected",
      paramLabel = "NAME",
      description = "Lift a built-in write protection, such as git-hooks.")
  List<String> allowProtected = new ArrayList<>();

  @Option(
      names = "--allow-domain",
      paramLabel = "HOST",
      description = "Allow a name, *.name, IP or CIDR, with an optional :port.")
  List<String> allowDomain = new ArrayList<>();

  @Option(
      names = "--deny-domain",
      paramLabel = "HOST",
      description = "Deny a host, whatever allows it.")
  List<String> denyDomain = new ArrayList<>();

  @Option(
      names = "--allow-local-port",
      paramLabel = "PORT",
      description = "Allow a port on the host's loopback.")
  List<String> allowLocalPort = new ArrayList<>();

  @Option(
      names = "--map-host",
      paramLabel = "NAME=ADDRESS",
      description = "Send NAME[:PORT] to ADDRESS[:PORT].")
  List<String> mapHost = new ArrayList<>();

  @Option(
      names = "--deny-command",
      paramLabel = "RULE",
      description = "Deny a command, such as 'git push'.")
  List<String> denyCommand = new ArrayList<>();

  @Option(
      names = "--allow-command",
      paramLabel = "RULE",
      description = "Allow a command that a rule denies.")
  List<String> allowCommand = new ArrayList<>();

  @Option(
      names = "--ask-command",
      paramLabel = "RULE",
      description = "Run this command only if approved; see --ask.")
  List<String> askCommand = new ArrayList<>();

  @Option(
      names = "--deny-env",
      paramLabel = "NAME",
      description = "Keep a variable from the command. It may hold *.")
  List<String> denyEnv = new ArrayList<>();

  @Option(
      names = "--allow-env",
      paramLabel = "NAME",
      description = "Pass on only these variables and the basic ones.")
  List<String> allowEnv = new ArrayList<>();

  @Option(names = "--set-env", paramLabel = "NAME=VALUE", description = "Set a variable.")
  List<String> setEnv = new ArrayList<>();

  @Option(
      names = "--default-deny-read",
      description = "Hide all but granted paths and system folders.")
  boolean defaultDenyRead;

  @Option(
      names = "--private-home",
      paramLabel = "DIR",
      description = "Make this folder HOME, and hide the real one.")
  @Nullable String privateHome;

  @Option(names = "--report-reads", description = "Report refused reads too.")
  boolean reportReads;

  @Option(names = "--quiet-reads", description = "Report no refused reads, and read at full speed.")
  boolean quietReads;

  @Option(names = "--allow-git-config", description = "Allow changing git's configuration files.")
  boolean allowGitConfig;

  @Option(
      names = "--allow-git-worktree",
      description = "Make committing work in a linked worktree.")
  boolean allowGitWorktree;

  @Option(
      names = "--allow-git-directory",
      description = "Allow committing from a subfolder, a linked worktree or a submodule.")
  boolean allowGitDirectory;

  @Option(
      names = "--allow-local-outbound",
      description = "Allow every port on the host's loopback.")
  boolean allowLocalOutbound;

  @Option(names = "--allow-pty", description = "Let the command make pseudo-terminals.")
  boolean allowPty;

  @Option(names = "--force-new-session", description = "Give the command no controlling terminal.")
  boolean forceNewSession;

  @Option(
      names = "--allow-nested-sandboxes",
      description = "Let programs inside make namespaces and mounts.")
  boolean allowNestedSandboxes;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "End the command after a time, such as 30s or 5m.")
  @Nullable String timeout;

  @Option(
      names = {"--memory", "--limit-memory"},
      paramLabel = "SIZE",
      description = "Limit the memory of all processes, such as 512m.")
  @Nullable String memory;

  @Option(
      names = {"--processes", "--limit-processes"},
      paramLabel = "COUNT",
      description = "Limit the number of processes.")
  @Nullable String processes;

  @Option(
      names = {"--cpus", "--limit-cpus"},
      paramLabel = "CORES",
      description = "Limit the CPU share, such as 0.5.")
  @Nullable String cpus;

  @Option(
      names = "--cpu-time",
      paramLabel = "TIME",
      description = "Limit the CPU time of all processes, such as 10s.")
  @Nullable String cpuTime;

  @Option(
      names = {"--file-size", "--limit-file-size"},
      paramLabel = "SIZE",
      description = "Limit the size of each file written.")
  @Nullable String fileSize;

  @Option(
      names = "--disk",
      paramLabel = "SIZE",
      description = "Limit the space that all files written take together.")
  @Nullable String disk;

  @Option(
      names = {"--output-size", "--limit-output"},
      paramLabel = "SIZE",
      description = "Limit standard output and error together.")
  @Nullable String output;

  @Option(
      names = {"--journal-limit", "--limit-journal"},
      paramLabel = "SIZE",
      description = "Limit what tracking changes may copy. The default is 10g.")
  @Nullable String journal;

  void addTo(Sandbox.Builder builder) {
    builder.allowWrite(patterns(allowWrite));
    builder.denyWrite(patterns(denyWrite));
    builder.allowRead(patterns(allowRead));
    builder.denyRead(patterns(denyRead));
    builder.allowUnixSocket(patterns(allowUnixSocket));
    builder.allowProtected(allowProtected.toArray(NONE));
    builder.allowDomain(allowDomain.toArray(NONE));
    builder.denyDomain(denyDomain.toArray(NONE));
    builder.denyCommand(denyCommand.toArray(NONE));
    builder.allowCommand(allowCommand.toArray(NONE));
    builder.askCommand(askCommand.toArray(NONE));
    builder.denyEnv(denyEnv.toArray(NONE));
    builder.allowEnv(allowEnv.toArray(NONE));
    if (defaultDenyRead) {
      builder.defaultDenyRead();
    }
    if (privateHome != null) {
      builder.policy(fragment("filesystem", "\"privateHome\":" + json(privateHome)));
    }
    if (reportReads) {
      builder.reportReads();
    }
    if (quietReads) {
      builder.quietReads();
    }
    if (allowGitConfig) {
      builder.allowGitConfig();
    }
    if (allowGitDirectory) {
      builder.allowGitDirectory();
    }
    if (allowGitWorktree) {
      builder.allowGitWorktree();
    }
    if (allowLocalOutbound) {
      builder.allowLocalOutbound();
    }
    if (allowPty) {
      builder.allowPty();
    }
    if (forceNewSession) {
      builder.forceNewSession();
    }
    if (allowNestedSandboxes) {
      builder.allowNestedSandboxes();
    }
    for (String port : allowLocalPort) {
      builder.allowLocalPort(HostAndPort.port(port));
    }
    for (String variable : setEnv) {
      String[] pair = pair("--set-env", variable);
      builder.setEnv(pair[0], pair[1]);
    }
    for (String mapping : mapHost) {
      String[] pair = pair("--map-host", mapping);
      builder.policy(
          fragment("network", "\"hosts\":{" + json(pair[0]) + ":" + json(pair[1]) + "}"));
    }
    limit(builder, "timeout", timeout);
    limit(builder, "memory", memory);
    limit(builder, "processes", processes);
    limit(builder, "cpus", cpus);
    limit(builder, "cpuTime", cpuTime);
    limit(builder, "fileSize", fileSize);
    limit(builder, "disk", disk);
    limit(builder, "output", output);
    limit(builder, "journal", journal);
  }

  /** A name that exists means itself: the shell has expanded its globs, and left app/[id] as is. */
  private static String[] patterns(List<String> values) {
    String[] patterns = values.toArray(NONE);
    for (int i = 0; i < patterns.length; i++) {
      if (!patterns[i].isEmpty() && Files.exists(NativeText.path(patterns[i]))) {
        patterns[i] = patterns[i].replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
      }
    }
    return patterns;
  }

  private static String[] pair(String flag, String value) {
    if (value.indexOf('=') < 1) {
      throw Exit.invalid(flag, value, "give a name, then =, then its value");
    }
    return value.split("=", 2);
  }

  private static void limit(Sandbox.Builder builder, String key, @Nullable String value) {
    if (value != null) {
      boolean number = List.of("processes", "cpus").contains(key);
      if (number && !value.matches("-?\\d*\\.?\\d+")) {
        throw Exit.invalid("--" + key, value, "give a positive number");
      }
      String literal = number ? new BigDecimal(value).toPlainString() : json(value);
      builder.policy(fragment("limits", json(key) + ":" + literal));
    }
  }

  /** Flags take times, sizes and addresses just as a policy file does, so its reader reads them. */
  private static Policy fragment(String section, String member) {
    try {
      return Policy.parse("{" + json(section) + ":{" + member + "}}");
    } catch (SandboxException e) {
      throw Exit.usage(String.valueOf(e.getMessage()).replaceFirst("^[^:]*:1: ", ""));
    }
  }

  private static String json(String text) {
    return Console.quoted(text.replace("\\", "\\\\").replace("\"", "\\\""));
  }
}
