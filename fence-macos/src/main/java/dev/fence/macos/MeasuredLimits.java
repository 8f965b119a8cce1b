package dev.fence.macos;

import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.limits.LimitJudge;
import dev.fence.limits.RuntimeHints;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.spi.Launch;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Running;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The limits on memory, processes and CPU of a command or a session. Reaching one ends every
 * command, and a session goes on with new limits unless it has one on CPU time, which stays spent.
 */
final class MeasuredLimits implements AutoCloseable {
  private final Launch first;
  private final Limits limits;
  private final boolean inSession;
  private final ProcessTableSource table;
  private @Nullable LimitWatch watch;

  MeasuredLimits(Launch first, boolean inSession, ProcessTableSource table) {
    this.first = first;
    this.limits = LimitJudge.wanted(first.rules());
    this.inSession = inSession;
    this.table = table;
  }

  /** Says how the limits would be held. */
  static Map<Protection, ProtectionStatus> holds(Limits limits) {
    ProtectionStatus measured =
        ProtectionStatus.supervised(
            "measured every "
                + LimitWatch.POLL_MILLIS
                + " ms; a daemon that leaves its parent and its process group sooner is not counted");
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
    LimitJudge.MEASURABLE.forEach(limit -> holds.put(limit, ProtectionStatus.NOT_REQUESTED));
    LimitJudge.setIn(limits).forEach(limit -> holds.put(limit, measured));
    return holds;
  }

  /** Marks the limits as impossible if the table does not work. With no limit, it is not opened. */
  static void ruleOutUnlessMeasurable(
      Rules rules, ProcessTableSource table, Map<Protection, ProtectionStatus> holds) {
    for (Protection limit : LimitJudge.setIn(LimitJudge.wanted(rules))) {
      try {
        var unused = table.get();
      } catch (IllegalStateException e) {
        holds.put(
            limit, ProtectionStatus.impossible("processes cannot be measured: " + e.getMessage()));
      }
    }
  }

  /** Adds the variables that tell runtimes of the memory limit. */
  void addHints(Map<String, String> environment, List<String> argv) {
    if (limits.memory() > 0) {
      RuntimeHints.addTo(environment, argv, limits.memory());
    }
  }

  /**
   * Readies the limits for a command that is about to start.
   *
   * @return what takes the started command, and gives what explains its end
   */
  synchronized Function<Launcher, UnaryOperator<Running.Exit>> admit() {
    if (LimitJudge.setIn(limits).isEmpty()) {
      return launcher -> PeakMemory.of(launcher, table)::addTo;
    }
    LimitWatch current = currentWatch();
    return launcher -> {
      current.add(launcher);
      PeakMemory peak = PeakMemory.of(launcher, table);
      return exit -> {
        Running.Exit judged = current.explain(exit);
        Running.Exit usage = inSession ? exit : judged;
        return peak.addTo(
            new Running.Exit(judged.code(), judged.limit(), usage.cpuTime(), usage.peakMemory()));
      };
    };
  }

  private LimitWatch currentWatch() {
    Limit reached = watch == null ? null : watch.reached();
    if (watch != null && reached == null && !watch.isClosed()) {
      return watch;
    }
    if (watch != null && !limits.cpuTime().isZero()) {
      String why =
          reached == null ? "could not be measured" : "has reached its " + reached + " limit";
      throw new SandboxException(
          SandboxException.Reason.FAILED, "The session " + why + ". Open a new one.");
    }
    close();
    watch = LimitWatch.start(limits, table.get(), first.refusals());
    return watch;
  }

  @Override
  public synchronized void close() {
    if (watch != null) {
      watch.close();
    }
  }
}
