package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.config.Account;
import dev.fence.rules.Rules;
import dev.fence.spi.Running;
import dev.fence.suggest.Suggestions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a command ended, what it printed and what it was refused. Immutable. */
public final class Result {
  /** The captured start of a stream. */
  static final class Output {
    static final Output NONE = new Output(new byte[0], false);

    private final byte[] bytes;
    private final boolean truncated;

    Output(byte[] bytes, boolean truncated) {
      this.bytes = bytes;
      this.truncated = truncated;
    }
  }

  /** What a command ran under, and what it was. */
  record Origin(
      Policy policy,
      Rules rules,
      List<String> argv,
      long commandId,
      @Nullable TrackedCommand tracked) {
    void finishTracking(boolean last) {
      if (tracked != null) {
        tracked.finish(last);
      }
    }
  }

  private final Origin origin;
  private final Running.Exit exit;
  private final Duration wallTime;
  private final Output stdout;
  private final Output stderr;
  private final List<Violation> violations;
  private final boolean violationsTruncated;

  Result(
      Origin origin,
      Running.Exit exit,
      Duration wallTime,
      Output stdout,
      Output stderr,
      List<Violation> violations,
      boolean violationsTruncated) {
    this.origin = origin;
    this.exit = exit;
    this.wallTime = wallTime;
    this.stdout = stdout;
    this.stderr = stderr;
    this.violations = List.copyOf(violations);
    this.violationsTruncated = violationsTruncated;
  }

  Origin origin() {
    return origin;
  }

  /**
   * Returns the command's own exit code, 128 plus the number of the signal that ended it, or 126 if
   * the policy refused to start it.
   */
  public int exitCode() {
    return exit.code();
  }

  /**
   * Returns the id that the command's {@linkplain Event events} bear, unique within its sandbox.
   */
  public long commandId() {
    return origin.commandId();
  }

  /** Returns the captured standard output, decoded as UTF-8. */
  public String stdout() {
    return new String(stdout.bytes, UTF_8);
  }

  /** Returns the captured standard error, decoded as UTF-8. */
  public String stderr() {
    return new String(stderr.bytes, UTF_8);
  }

  /** Returns a copy of the captured standard output. */
  public byte[] stdoutBytes() {
    return stdout.bytes.clone();
  }

  /** Returns a copy of the captured standard error. */
  public byte[] stderrBytes() {
    return stderr.bytes.clone();
  }

  /** Returns whether standard output was longer than what was kept. */
  public boolean stdoutTruncated() {
    return stdout.truncated;
  }

  /** Returns whether standard error was longer than what was kept. */
  public boolean stderrTruncated() {
    return stderr.truncated;
  }

  /** Returns what was refused, in order of first occurrence, with repeats counted. */
  public List<Violation> violations() {
    return violations;
  }

  /** Returns whether there were more distinct violations than were kept. */
  public boolean violationsTruncated() {
    return violationsTruncated;
  }

  /**
   * Returns what the command changed in the tracked folders, in the order of the paths.
   *
   * @throws SandboxException if the sandbox does not {@linkplain Sandbox.Builder#trackChanges()
   *     track changes}
   */
  public List<Change> changes() {
    TrackedCommand tracked = origin.tracked();
    if (tracked == null) {
      throw ChangeTracker.notTracked();
    }
    return tracked.changes();
  }

  /** Returns the limit that ended the command, if one did. */
  public Optional<Limit> limit() {
    return Optional.ofNullable(exit.limit());
  }

  /** Returns whether the command was ended for running too long. */
  public boolean timedOut() {
    return exit.limit() == Limit.TIME;
  }

  /** Returns the time from launch to end. */
  public Duration wallTime() {
    return wallTime;
  }

  /** Returns the user and system time of the whole process tree. */
  public Duration cpuTime() {
    return exit.cpuTime();
  }

  /**
   * Returns the peak memory in bytes: of the whole tree under a memory limit, otherwise of its
   * largest process. On macOS it is sampled from the whole tree, and may be 0 for a very short
   * command.
   */
  public long peakMemory() {
    return exit.peakMemory();
  }

  /**
   * Returns the smallest sensible additions to the policy that would allow what was refused, and
   * none of the policy's own rules. Relative paths start in the sandbox's working directory.
   *
   * <p>It leaves out noise, whatever a rule forbids, built-in protections, credentials, system
   * folders and sockets that control the host. The command chose what to try, so review the rest. A
   * command often stops at its first refusal, and the next run may suggest more.
   *
   * @return a policy equal to {@link Policy#defaults()} if there is nothing to suggest
   */
  public Policy suggestedPolicy() {
    return suggestions().stream().reduce(Policy.defaults(), Policy::extendedBy);
  }

  /** Returns {@link #suggestedPolicy()} one grant at a time, so that each can be asked about. */
  public List<Policy> suggestions() {
    return Suggestions.of(violations, origin.rules(), Account.current()).stream()
        .map(grant -> new Policy(grant, List.of()))
        .toList();
  }

  /**
   * Returns a short text on what was refused, what would allow it and which limit ended the
   * command, to hand to a model beside the output. It leaves out noise, and is empty if nothing is
   * left. What the command chose is quoted, escaped and shortened. The wording may change.
   */
  public String refusalSummary() {
    return RefusalSummary.of(this);
  }

  /**
   * Returns a report in JSON: the command, how it ended, its violations and the suggested policy,
   * but not its output. Its {@code formatVersion} is 1. Later releases may add keys and names of
   * kinds to that version, and never remove or change one.
   */
  public String toJson() {
    return Report.toJson(this);
  }

  /** Returns a summary for people: the exit code, then a line per violation. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("exit code " + exitCode());
    limit().ifPresent(limit -> text.append(", ended by the " + limit + " limit"));
    violations.forEach(violation -> text.append("\n  ").append(violation));
    return text.toString();
  }
}
