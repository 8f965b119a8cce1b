package dev.fence.spi;

import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;

/** A way to confine commands, found by {@link ServiceLoader}. Implementations are thread-safe. */
public interface Backend {
  /** Returns the name by which callers ask for it. */
  String name();

  /** Returns its place in the order of trying: the lowest one that works is chosen. */
  int rank();

  /** Returns whether it is meant for this operating system. */
  boolean suitsThisSystem();

  /** Returns the cause and remedy if a trial launch fails on this host. The answer is cached. */
  Optional<String> problem();

  /** Returns what it does with the host's temp folders. */
  PathContext.TempSpace tempSpace();

  /**
   * Says how it would hold each protection under these rules. The limits on time and output are
   * left out: the API holds those itself.
   */
  Map<Protection, ProtectionStatus> enforcement(Rules rules);

  /** Returns whether it tells a launch's observers of each change to a file before it happens. */
  default boolean announcesChanges() {
    return false;
  }

  /** Returns the file calls with which changes are saved and undone. It needs no trial launch. */
  default Disk disk() {
    return new PortableDisk();
  }

  /** Describes what {@link #start} would set up, running no command. */
  String explain(Launch launch);

  /**
   * Starts a command, and returns once its program has been executed.
   *
   * @throws SandboxException if it did not start, in which case nothing is left behind
   */
  Running start(Launch launch);

  /**
   * Opens a session.
   *
   * @param opening its rules, ports and network, as for a command that is never executed
   * @throws SandboxException if that failed, in which case nothing is left behind
   */
  OpenSession open(Launch opening);

  /** Gives up what it keeps from one command to the next. Each sandbox has its own instance. */
  default void release() {}

  /** Returns whether it asks a launch's {@link ExecJudge} about every exec. */
  default boolean seesExecs() {
    return false;
  }
}
