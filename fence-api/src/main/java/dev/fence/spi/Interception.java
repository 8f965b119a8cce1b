package dev.fence.spi;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.host.Endpoint;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The secrets, mocks and recordings of one sandbox or proxy, which the module {@code fence-http}
 * supplies. The network side knows it as a {@code net.http.Interceptor}. Thread-safe.
 */
public interface Interception extends AutoCloseable {
  /** The module's entry point, found by {@link ServiceLoader}. */
  interface Provider {
    /**
     * Reads the secrets and files, and makes the certificate authority.
     *
     * @param directory where the policy's relative paths start
     * @throws SandboxException if something is missing or malformed
     */
    Interception open(Settings settings, HttpOptions options, Path directory);
  }

  /** Returns null, having loaded nothing, if no feature of the module is used. */
  static @Nullable Interception open(Settings settings, HttpOptions options, Path directory) {
    boolean needed =
        options.recording() != null
            || options.replay() != null
            || settings.has(Key.MOCKS)
            || settings.has(Key.TRUSTED_CERTIFICATES)
            || !settings
                .list(Key.OPTIONAL_SECRETS)
                .containsAll(settings.listMap(Key.SECRETS).keySet());
    if (!needed && !settings.has(Key.SECRETS)) {
      return null;
    }
    Optional<Provider> provider = provider();
    if (needed && provider.isEmpty()) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "Secrets, mocks, trusted certificates and HTTP recordings need a module that is not on"
              + " the class path. Add the dependency dev.fence:fence-http");
    }
    return provider.isEmpty() ? null : provider.get().open(settings, options, directory);
  }

  /** Returns settings with a secret added. */
  static Settings withSecret(Settings settings, String name, String... hosts) {
    if (hosts.length == 0) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "A secret needs the hosts that may get its value.");
    }
    Settings all = settings;
    for (String host : hosts) {
      all = all.withEntry(Key.SECRETS, name, host);
    }
    return all;
  }

  /** Returns the folder of the trust stores, which commands must be able to read. */
  Path trustFolder();

  /** Returns the hosts that a recording answers for. Port 0 stands for every port. */
  Set<Endpoint> replayedHosts();

  /** Returns these variables with placeholders for the secrets, and with the trust stores named. */
  Map<String, String> environment(Map<String, String> variables);

  /** Returns the method and URL of each entry of the replayed file that has not been asked for. */
  List<String> unreplayedRequests();

  /**
   * Saves the recording, once. No connection may be open any more.
   *
   * @throws SandboxException if it cannot be saved
   */
  void save();

  /** Removes the trust stores. */
  @Override
  void close();

  /** Returns whether the module is on the class path. */
  static boolean isInstalled() {
    return provider().isPresent();
  }

  private static Optional<Provider> provider() {
    return ServiceLoader.load(Provider.class, Provider.class.getClassLoader())
        .findFirst()
        .or(() -> ServiceLoader.load(Provider.class).findFirst());
  }
}
