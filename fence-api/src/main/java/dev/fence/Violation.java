package dev.fence;

import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Something that a command tried and was refused. Immutable. */
public final class Violation {
  /** What was tried. Later releases may add kinds. */
  public enum Kind {
    /** Changing a file or folder. The target is its absolute path. */
    WRITE,
    /** Reading a file or folder. The target is its absolute path. */
    READ,
    /** Reaching a host. The target is {@code host:port}, or only the name for a lookup. */
    HOST,
    /** Reaching a service on the host's loopback. The target is {@code address:port}. */
    PORT,
    /** Reaching a Unix socket. The target is its path, or {@code @name} for an abstract one. */
    SOCKET,
    /** Running a program. The target is the command line. */
    COMMAND,
    /** A system call that the sandbox forbids. The target is its name. */
    CALL,
    /**
     * The sandbox failed to check a call, and the target is its name; or to deliver what the
     * command had sent, and the target is the host and port.
     */
    FAILURE,
    /** An HTTP request that a replayed recording lacks. The target is its method and URL. */
    REQUEST
  }

  /** What stays the same when an act is repeated. A pid of 0 and an empty process are unknown. */
  record Act(
      Kind kind, String operation, String target, Verdict verdict, long pid, String process) {}

  private final Act act;
  private final Instant time;
  private final long count;
  private final boolean harmless;
  private final Supplier<String> remedy;

  Violation(Act act, Instant time, long count, boolean harmless) {
    this(act, time, count, harmless, act.verdict()::remedy);
  }

  Violation(Act act, Instant time, long count, boolean harmless, Supplier<String> remedy) {
    this.remedy = remedy;
    this.act = act;
    this.time = time;
    this.count = count;
    this.harmless = harmless;
  }

  Violation repeated() {
    return new Violation(act, time, count + 1, harmless, remedy);
  }

  /** Returns what kind of act was tried. */
  public Kind kind() {
    return act.kind();
  }

  /** Returns the operation, such as {@code create}, {@code rename} or {@code connect}. */
  public String operation() {
    return act.operation();
  }

  /**
   * Returns what the act was aimed at, in the form that its {@link Kind} gives. The command chose
   * this text, so it may hold control characters; {@link #toString()} escapes them.
   */
  public String target() {
    return act.target();
  }

  /** Returns the rule that refused it, such as {@code denyWrite(~/.ssh)}. */
  public String rule() {
    return act.verdict().rule();
  }

  /** Returns whether a rule forbids the act, as opposed to no rule allowing it. */
  public boolean explicit() {
    return act.verdict().explicit();
  }

  /**
   * Returns what to do about it. It names a grant only if {@link Result#suggestions()} would offer
   * as much, and spells it in the sandbox's {@link RemedyStyle}. Its wording may change.
   */
  public String remedy() {
    return remedy.get();
  }

  /** Returns when it first happened. */
  public Instant time() {
    return time;
  }

  /** Returns how often it had happened when this value was made. */
  public long count() {
    return count;
  }

  /** Returns the id, as the host sees it, of the first process that tried it, if known. */
  public OptionalLong pid() {
    return act.pid() > 0 ? OptionalLong.of(act.pid()) : OptionalLong.empty();
  }

  /** Returns the name of the first process that tried it, if known. */
  public Optional<String> process() {
    return Optional.of(act.process()).filter(name -> !name.isEmpty());
  }

  /**
   * Returns whether this is routine noise that programs shrug off, such as the JVM's perf data or
   * Python's {@code __pycache__}.
   */
  public boolean harmless() {
    return harmless;
  }

  /** Returns one printable line that says what was refused, by which rule, and what to allow. */
  @Override
  public String toString() {
    String who = process().map(name -> " (" + name + ")").orElse("");
    String times = count > 1 ? ", " + count + " times" : "";
    String advice = harmless ? "harmless" : remedy();
    return Text.printable(
        operation() + " " + target() + who + " denied by " + rule() + times + "; " + advice);
  }
}
