package dev.fence.net.dial;

import dev.fence.SandboxException;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.HostPattern;
import dev.fence.rules.host.ProxyUrl;
import dev.fence.task.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The host's own {@code http_proxy}, {@code https_proxy}, {@code all_proxy} and exceptions. */
final class ProxyVariables {
  private static final Log LOG = Log.of(ProxyVariables.class);

  private final Map<String, String> environment;
  private final List<HostPattern> exceptions = new ArrayList<>();

  ProxyVariables(Map<String, String> environment) {
    this.environment = environment;
    for (String entry : value("no_proxy").split("[,\\s]+", -1)) {
      // As in curl, a name stands for itself and all below it, with or without a leading dot.
      String bare = entry.replaceFirst("^\\*?\\.", "");
      if (!bare.isEmpty()) {
        except(bare);
        except("*." + bare);
      }
    }
  }

  private void except(String pattern) {
    try {
      exceptions.add(HostPattern.parse(pattern));
    } catch (SandboxException ignored) {
      // Every tool has its own dialect of this list, and skips what it cannot read.
    }
  }

  /**
   * Returns the proxy that a client on the host would use.
   *
   * @throws SandboxException if its variable is unusable: going direct would bypass that proxy
   */
  Optional<ProxyUrl> proxyFor(Endpoint target, boolean http) {
    if (exceptions.stream().anyMatch(pattern -> pattern.matches(target.host(), target.port()))) {
      return Optional.empty();
    }
    String name = http || target.port() == 80 ? "http_proxy" : "https_proxy";
    name = value(name).isEmpty() ? "all_proxy" : name;
    try {
      return value(name).isEmpty()
          ? Optional.empty()
          : Optional.of(ProxyUrl.parse("variable " + name, value(name)));
    } catch (SandboxException unusable) {
      // The exception quotes the value.
      LOG.debug("The variable " + name + " names no usable proxy");
      throw unusable;
    }
  }

  private String value(String name) {
    String upper = environment.getOrDefault(name.toUpperCase(Locale.ROOT), "");
    return environment.getOrDefault(name, upper).strip();
  }
}
