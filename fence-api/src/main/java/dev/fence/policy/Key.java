package dev.fence.policy;

/**
 * The settings that a policy can have. Merging, policy files and their schema all follow this
 * table.
 */
public enum Key {
  ALLOW_PTY("allowPty", Type.FLAG),
  FORCE_NEW_SESSION("forceNewSession", Type.FLAG),
  ALLOW_NESTED_SANDBOXES("allowNestedSandboxes", Type.FLAG),
  /** From a command's leading words, or {@code *}, to targets that are not reported for it. */
  IGNORE_VIOLATIONS("ignoreViolations", Type.LIST_MAP),

  ALLOWED_DOMAINS("network.allowedDomains", Type.LIST),
  DENIED_DOMAINS("network.deniedDomains", Type.LIST),
  ALLOW_UNIX_SOCKETS("network.allowUnixSockets", Type.LIST),
  ALLOW_ALL_UNIX_SOCKETS("network.allowAllUnixSockets", Type.FLAG),
  ALLOW_LOCAL_BINDING("network.allowLocalBinding", Type.FLAG),
  /** Every port on the host's loopback, unless {@link #LOCAL_PORTS} lists some. */
  ALLOW_LOCAL_OUTBOUND("network.allowLocalOutbound", Type.SWITCH),
  LOCAL_PORTS("network.allowLocalOutboundPorts", Type.NUMBER_LIST),
  HTTP_PROXY_PORT("network.httpProxyPort", Type.NUMBER),
  SOCKS_PROXY_PORT("network.socksProxyPort", Type.NUMBER),
  UPSTREAM_PROXY("network.upstreamProxy", Type.TEXT),
  DEFAULT_ACTION("network.defaultAction", Type.TEXT),
  HOSTS("network.hosts", Type.MAP),
  PARENT_PROXY("network.parentProxy", Type.TEXT),
  MOCKS("network.mocks", Type.MAP),
  TRUSTED_CERTIFICATES("network.trustedCertificates", Type.LIST),
  /**
   * From a variable's name to the hosts that get its value. A file spells it {@code {hosts: []}}.
   */
  SECRETS("secrets", Type.LIST_MAP),
  /** The secrets that a command goes without, rather than not starting, if they cannot be had. */
  OPTIONAL_SECRETS("optionalSecrets", Type.LIST),

  ALLOW_READ("filesystem.allowRead", Type.LIST),
  ALLOW_EXECUTE("filesystem.allowExecute", Type.LIST),
  ALLOW_WRITE("filesystem.allowWrite", Type.LIST),
  DENY_READ("filesystem.denyRead", Type.LIST),
  DENY_WRITE("filesystem.denyWrite", Type.LIST),
  DEFAULT_DENY_READ("filesystem.defaultDenyRead", Type.FLAG),
  STRICT_DENY_READ("filesystem.strictDenyRead", Type.FLAG),
  ALLOW_GIT_CONFIG("filesystem.allowGitConfig", Type.FLAG),
  ALLOW_GIT_DIRECTORY("filesystem.allowGitDirectory", Type.FLAG),
  ALLOW_GIT_WORKTREE("filesystem.allowGitWorktree", Type.FLAG),
  /** The names of built-in write protections to lift. */
  ALLOW_PROTECTED("filesystem.allowProtected", Type.LIST),
  REPORT_READS("filesystem.reportReads", Type.FLAG),
  /** Gives way to {@link #REPORT_READS}. */
  QUIET_READS("filesystem.quietReads", Type.FLAG),
  PRIVATE_HOME("filesystem.privateHome", Type.TEXT),
  WSL_INTEROP("filesystem.wslInterop", Type.SWITCH),

  DENY_COMMANDS("command.deny", Type.LIST),
  ALLOW_COMMANDS("command.allow", Type.LIST),
  ASK_COMMANDS("command.ask", Type.LIST),
  USE_DEFAULT_COMMANDS("command.useDefaults", Type.SWITCH),
  /**
   * From a program's name to what it is given before its own arguments, when a sandbox starts it.
   */
  ARGUMENTS("command.arguments", Type.LIST_MAP),
  RUNTIME_EXEC_POLICY("command.runtimeExecPolicy", Type.TEXT),
  ACCEPT_SHARED_BINARY("command.acceptSharedBinaryCannotRuntimeDeny", Type.LIST),

  SSH_ALLOWED_HOSTS("ssh.allowedHosts", Type.LIST),
  SSH_DENIED_HOSTS("ssh.deniedHosts", Type.LIST),
  SSH_ALLOWED_COMMANDS("ssh.allowedCommands", Type.LIST),
  SSH_DENIED_COMMANDS("ssh.deniedCommands", Type.LIST),
  SSH_ALLOW_ALL_COMMANDS("ssh.allowAllCommands", Type.FLAG),
  SSH_INHERIT_DENY("ssh.inheritDeny", Type.FLAG),

  DEVICES_MODE("devices.mode", Type.TEXT),
  ALLOW_DEVICES("devices.allow", Type.LIST),

  OWN_PORTS("macos.connectToOwnPorts", Type.SWITCH),
  MACH_LOOKUP("macos.mach.lookup", Type.LIST),
  MACH_REGISTER("macos.mach.register", Type.LIST),

  ALLOW_ENV("environment.allow", Type.LIST),
  DENY_ENV("environment.deny", Type.LIST),
  SET_ENV("environment.set", Type.MAP),

  TIMEOUT("limits.timeout", Type.TEXT),
  MEMORY("limits.memory", Type.TEXT),
  PROCESSES("limits.processes", Type.NUMBER),
  CPUS("limits.cpus", Type.NUMBER),
  FILE_SIZE("limits.fileSize", Type.TEXT),
  CPU_TIME("limits.cpuTime", Type.TEXT),
  JOURNAL("limits.journal", Type.TEXT),
  DISK("limits.disk", Type.TEXT),
  OUTPUT("limits.output", Type.TEXT);

  /** The shape of a setting, and how a child policy's value joins its parent's. */
  public enum Type {
    /** A boolean that is on if either has it on. */
    FLAG,
    /** A boolean that may be unset. The child's wins. */
    SWITCH,
    /** A string. The child's wins. */
    TEXT,
    /** A number, held as its text. The child's wins. */
    NUMBER,
    /** Strings, appended. */
    LIST,
    /** Numbers, held as their text, appended. */
    NUMBER_LIST,
    /** Strings by name. The child's wins, name by name. */
    MAP,
    /** Lists of strings by name, appended name by name. */
    LIST_MAP
  }

  private final String path;
  private final Type type;

  Key(String path, Type type) {
    this.path = path;
    this.type = type;
  }

  /** Returns the dotted name in a policy file. */
  public String path() {
    return path;
  }

  /** Returns the shape of the value. */
  public Type type() {
    return type;
  }
}
