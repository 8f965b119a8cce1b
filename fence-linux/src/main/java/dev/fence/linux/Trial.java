package dev.fence.linux;

import static java.util.Objects.requireNonNull;

import dev.fence.Protection;
import dev.fence.SandboxException;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.LinuxEnforcement;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.spi.Egress;
import dev.fence.spi.Launch;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import java.io.File;
import java.nio.file.Files;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a trial launch showed of a backend on this host.
 *
 * @param host what it has to work with, or would have if it worked
 * @param problem the cause and remedy if it does not work
 */
record Trial(HostCapabilities host, @Nullable String problem) {
  private static final String MAX_ABI_PROPERTY = "dev.fence.landlock.maxAbi";

  static Trial ofBubblewrap() {
    String bwrap = findBubblewrap();
    HostCapabilities host = probe(bwrap == null ? "bwrap" : bwrap);
    if (bwrap == null) {
      return new Trial(host, "bwrap is not on the PATH; install the bubblewrap package");
    }
    SandboxException failure = null;
    // Ubuntu's AppArmor policy lets bwrap use a user namespace, and no other program.
    for (boolean ownNetwork : List.of(true, false)) {
      host = with(host, ownNetwork, true);
      failure = launch(host);
      if (isBusy(failure)) {
        host = with(host, ownNetwork, false);
        failure = launch(host);
      }
      if (failure == null) {
        return new Trial(
            host,
            host.copiesDescriptors() || !host.listener()
                ? null
                : "pidfd_getfd is refused; allow it in the container's seccomp profile");
      }
    }
    return new Trial(
        host,
        requireNonNull(failure).getMessage()
            + "; allow unprivileged user namespaces and use bubblewrap 0.5 or later");
  }

  static Trial ofLandlock() {
    HostCapabilities host = probe(null);
    if (host.landlockAbi() < 1) {
      return new Trial(
          host,
          "Landlock ABI 1 is needed and none is available; use Linux 5.15 or later, with landlock in its lsm= list");
    }
    SandboxException failure = launch(host);
    if (isBusy(failure)) {
      return new Trial(
          host,
          "it needs the supervisor, but "
              + LinuxEnforcement.NO_LISTENER
              + "; run outside that layer, or use bubblewrap with protections waived");
    }
    return new Trial(
        host,
        failure == null
            ? null
            : failure.getMessage() + "; allow seccomp, Landlock and process_vm_readv here");
  }

  private static HostCapabilities probe(@Nullable String bwrap) {
    int abi =
        Math.max(
            0, Math.min(Landlock.abi(), Integer.getInteger(MAX_ABI_PROPERTY, Integer.MAX_VALUE)));
    int own = Errno.check(Fs.open("/", Fs.O_PATH));
    int copy = Proc.copyDescriptor((int) ProcessHandle.current().pid(), own);
    Sys.close(own);
    Sys.close(copy);
    return new HostCapabilities(bwrap, false, abi, true, copy >= 0, Sys.isRoot());
  }

  private static HostCapabilities with(
      HostCapabilities host, boolean ownNetwork, boolean listener) {
    return new HostCapabilities(
        host.bubblewrap(),
        ownNetwork,
        host.landlockAbi(),
        listener,
        host.copiesDescriptors(),
        host.root());
  }

  /**
   * It runs unconfined, so one in the current project, which a command may have put there, is
   * passed over.
   */
  private static @Nullable String findBubblewrap() {
    String project = HostEnvironment.directory();
    for (String folder :
        HostEnvironment.variables().getOrDefault("PATH", "/usr/bin:/bin").split(":", -1)) {
      String file = PathText.child(folder, "bwrap");
      boolean planted =
          PathText.isWithin(folder, project) && !PathText.isWithin("/usr/bin", project);
      if (folder.startsWith("/") && !planted && Files.isExecutable(PathText.toPath(file))) {
        return file;
      }
    }
    return null;
  }

  private static boolean isBusy(@Nullable SandboxException failure) {
    return failure != null
        && failure.getCause() instanceof Errno errno
        && errno.number == Errno.EBUSY;
  }

  /**
   * Runs the launcher itself as a command that does nothing. Returns why that failed, if it did.
   */
  private static @Nullable SandboxException launch(HostCapabilities host) {
    Set<Protection> waived = host.listener() ? Set.of() : EnumSet.allOf(Protection.class);
    Rules rules =
        Rules.resolve(
            CheckedSettings.EMPTY,
            waived,
            new PathContext("/", "/", List.of(), PathContext.TempSpace.PRIVATE));
    ProcessBuilder.Redirect none = ProcessBuilder.Redirect.DISCARD;
    Launch launch =
        new Launch(
            rules,
            "/proc/self/exe",
            List.of("fence-launcher", "true"),
            "/",
            Map.of(),
            new Launch.Stdio(
                ProcessBuilder.Redirect.from(new File("/dev/null")), none, none, false),
            null,
            List.of(),
            new Egress(
                rules.hosts(), null, Duration.ZERO, Map.of(), connection -> {}, refusal -> {}),
            refusal -> {},
            (exec, pid) -> CompletableFuture.completedFuture(rules.commands().checkExec(exec)),
            List.of());
    try {
      int code =
          LinuxCommand.start(cleanup -> new LinuxCommand(launch, host, "trial", null, cleanup))
              .exit()
              .join()
              .code();
      return code == 0
          ? null
          : new SandboxException(
              SandboxException.Reason.FAILED, "A trial command ended with code " + code);
    } catch (SandboxException e) {
      if (e.reason() == SandboxException.Reason.INTERRUPTED) {
        throw e; // That says nothing about the host, and must not be remembered.
      }
      return e;
    }
  }
}
