package dev.fence.rules;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.file.BuiltIn;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.host.HostRules;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.util.List;

/** Refuses a malformed value when it is set, so that the error points at whoever set it. */
public final class CheckedSettings implements Settings.Validator {
  /** The default policy, from which all others are made. */
  public static final Settings EMPTY = Settings.checkedBy(new CheckedSettings());

  private static final int MAX_RULE = 16_384;

  /** The kernel's limit on a name and a value, less the equals sign and the NUL. */
  private static final int MAX_VARIABLE = 131_070;

  private CheckedSettings() {}

  @Override
  public void check(Key key, String value) {
    bounded(key, value, MAX_RULE);
    switch (key) {
      case ALLOWED_DOMAINS,
          DENIED_DOMAINS,
          LOCAL_PORTS,
          HTTP_PROXY_PORT,
          SOCKS_PROXY_PORT,
          UPSTREAM_PROXY,
          PARENT_PROXY ->
          HostRules.validate(key, value);
      case DENY_COMMANDS,
          ALLOW_COMMANDS,
          ASK_COMMANDS,
          SSH_ALLOWED_HOSTS,
          SSH_DENIED_HOSTS,
          SSH_ALLOWED_COMMANDS,
          SSH_DENIED_COMMANDS ->
          CommandRules.validate(key, value);
      case ALLOW_READ, ALLOW_EXECUTE, ALLOW_WRITE, DENY_READ, DENY_WRITE, ALLOW_UNIX_SOCKETS ->
          PathRule.validate(value);
      case PRIVATE_HOME -> PathRule.validate(value);
      case ALLOW_DEVICES -> {
        PathRule.validate(value);
        if (!value.startsWith("/dev/") || PathText.names(value).contains("..")) {
          throw Text.invalid("device", value, "give a path below /dev, such as /dev/fuse");
        }
      }
      case ALLOW_PROTECTED -> BuiltIn.named(value);
      case DEFAULT_ACTION -> oneOf(key, value, "deny", "proxy");
      case RUNTIME_EXEC_POLICY -> oneOf(key, value, "path", "argv");
      case DEVICES_MODE -> oneOf(key, value, "auto", "minimal", "host");
      case ALLOW_ENV, DENY_ENV -> EnvironmentRules.validate(value, "");
      case TIMEOUT, MEMORY, PROCESSES, CPUS, CPU_TIME, DISK, FILE_SIZE, JOURNAL, OUTPUT ->
          Limits.validate(key, value);
      default -> notBlank(key, value);
    }
  }

  @Override
  public void checkEntry(Key key, String name, String value) {
    bounded(key, name, MAX_RULE);
    bounded(key, value, key == Key.SET_ENV ? MAX_VARIABLE - name.length() : MAX_RULE);
    switch (key) {
      case HOSTS -> HostRules.validateMapping(name, value);
      case MOCKS -> HostRules.validateMock(name, value);
      case SECRETS -> {
        if (!name.matches("[A-Za-z_]\\w*")) {
          // It may be the value, given by mistake.
          throw Text.invalid(
              "secret", "...", "give the name of its variable, in letters, digits and _");
        }
        HostRules.validateSecretHost(value);
      }
      case SET_ENV -> EnvironmentRules.validate(name, value);
      default -> {
        notBlank(key, name);
        notBlank(key, value);
      }
    }
  }

  /** The value is not shown: it may be a password. */
  private static void bounded(Key key, String value, int limit) {
    if (value.length() > limit) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "Invalid %s: an entry has %d characters; give at most %d"
              .formatted(key.path(), value.length(), limit));
    }
  }

  private static void oneOf(Key key, String value, String... choices) {
    if (!List.of(choices).contains(value)) {
      throw Text.invalid(key.path(), value, "use one of " + String.join(", ", choices));
    }
  }

  private static void notBlank(Key key, String value) {
    if (value.isBlank() || value.indexOf('\0') >= 0) {
      throw Text.invalid(key.path(), value, "give a value that is not empty and has no NUL");
    }
  }
}
