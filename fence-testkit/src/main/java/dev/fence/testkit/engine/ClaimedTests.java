package dev.fence.testkit.engine;

import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.config.Unconfined;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.launcher.LauncherDiscoveryListener;
import org.junit.platform.launcher.LauncherDiscoveryRequest;

/**
 * Tells the filter which of Jupiter's tests the engine took over in the current discovery, so that
 * a test is never removed unless it runs elsewhere. The service loader makes these three apart, and
 * all they share is the discovering thread.
 */
public final class ClaimedTests implements LauncherDiscoveryListener {
  private static final ThreadLocal<@Nullable Discovery> CURRENT = new ThreadLocal<>();

  /** One run of a launcher's discovery. */
  static final class Discovery {
    private final @Nullable Discovery outer;
    final Configuration configuration;

    /** The Jupiter engines that had ours beside them, and their nodes that it took. */
    final Set<UniqueId> engines = new HashSet<>();

    final Set<UniqueId> taken = new HashSet<>();
    boolean filtered;
    private boolean needsFilter;

    private Discovery(@Nullable Discovery outer, Configuration configuration) {
      this.outer = outer;
      this.configuration = configuration;
    }
  }

  /** Called by the service loader. */
  public ClaimedTests() {}

  static Optional<Discovery> current() {
    return Optional.ofNullable(CURRENT.get());
  }

  static void record(UniqueId jupiter, Collection<UniqueId> taken, Configuration configuration) {
    Discovery discovery = CURRENT.get();
    // Tests with no annotation have no guard, so nothing else would stop them from running outside.
    boolean unguarded = configuration.hasSuitePolicy() && !taken.isEmpty();
    if (discovery != null) {
      discovery.engines.add(jupiter);
      discovery.taken.addAll(taken);
      discovery.needsFilter |= unguarded;
    } else if (unguarded) {
      throw Unconfined.filterIsOff();
    }
  }

  @Override
  public void launcherDiscoveryStarted(LauncherDiscoveryRequest request) {
    Versions.check();
    Configuration configuration = new Configuration(request.getConfigurationParameters()::get);
    CURRENT.set(new Discovery(CURRENT.get(), configuration));
  }

  @Override
  public void launcherDiscoveryFinished(LauncherDiscoveryRequest request) {
    Discovery discovery = current().orElseThrow();
    if (discovery.outer == null) {
      CURRENT.remove();
    } else {
      CURRENT.set(discovery.outer);
    }
    // The engine checks this too, but it may have been left out.
    discovery.configuration.validate(request.getConfigurationParameters().keySet());
    if (discovery.needsFilter && !discovery.filtered) {
      throw Unconfined.filterIsOff();
    }
  }
}
