package dev.fence.linux;

import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.limits.Limiter;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.LinuxEnforcement;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.spi.Backend;
import dev.fence.spi.Disk;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Running;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** What the two Linux backends share, which is all but the outcome of their trial launch. */
abstract class LinuxBackend implements Backend {
  /** A success is kept for good. A failure may be a passing one, such as exhausted descriptors. */
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(10);

  private record Outcome(Trial trial, long when) {}

  private static final Map<String, Outcome> OUTCOMES = new HashMap<>();

  private final FolderKeeper folders = new FolderKeeper();

  abstract Trial runTrial();

  private Trial trial() {
    synchronized (OUTCOMES) {
      Outcome known = OUTCOMES.get(name());
      if (known == null
          || (known.trial.problem() != null && System.nanoTime() - known.when > RETRY_NANOS)) {
        known = new Outcome(runTrial(), System.nanoTime());
        OUTCOMES.put(name(), known);
      }
      return known.trial;
    }
  }

  @Override
  public boolean suitsThisSystem() {
    return System.getProperty("os.name").startsWith("Linux");
  }

  @Override
  public Optional<String> problem() {
    if (!suitsThisSystem() || Arch.HOST == null) {
      return Optional.of("it needs Linux on x86-64 or arm64");
    }
    try {
      return Optional.ofNullable(trial().problem());
    } catch (Errno e) {
      return Optional.of("a system call failed: " + e.getMessage());
    } catch (LinkageError e) {
      return Optional.of(
          "JNA could not load its native library ("
              + e
              + "); point -Djna.tmpdir at a folder that allows execution");
    }
  }

  @Override
  public Map<Protection, ProtectionStatus> enforcement(Rules rules) {
    HostCapabilities host = trial().host();
    try {
      Map<Protection, ProtectionStatus> holds =
          LinuxEnforcement.of(rules, host, new FileBoundary(rules, host, List.of()));
      holds.putAll(Limiter.holds(rules));
      if (!host.namespaces() && rules.settings().flag(Key.ALLOW_NESTED_SANDBOXES)) {
        throw new SandboxException(
            SandboxException.Reason.UNSUPPORTED,
            "allowNestedSandboxes() needs the bubblewrap backend, since Landlock forbids mounts. Use a host where"
                + " bubblewrap works, or turn the inner sandbox off.");
      }
      return holds;
    } catch (Errno e) {
      throw new SandboxException(
          SandboxException.Reason.FAILED, "Cannot resolve the policy: " + e.getMessage(), e);
    }
  }

  @Override
  public String explain(Launch launch) {
    if (!suitsThisSystem()) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "The " + name() + " backend can be explained only on Linux");
    }
    return "backend: " + name() + "\n" + new Planner(launch, trial().host(), name()).describe();
  }

  @Override
  public Running start(Launch launch) {
    HostCapabilities host = trial().host();
    return LinuxCommand.start(
        cleanup -> {
          cleanup.add(folders.hold(launch.rules().files()));
          return new LinuxCommand(launch, host, name(), null, cleanup);
        });
  }

  @Override
  public void release() {
    folders.close();
  }

  @Override
  public OpenSession open(Launch opening) {
    return LinuxSession.open(opening, trial().host(), name());
  }

  @Override
  public boolean seesExecs() {
    return trial().host().listener();
  }

  @Override
  public boolean announcesChanges() {
    return trial().host().listener();
  }

  @Override
  public Disk disk() {
    return new LinuxDisk();
  }
}
