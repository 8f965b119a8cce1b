package dev.fence.spi;

import dev.fence.Connection;
import dev.fence.HostPrompt;
import dev.fence.policy.HostRules;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the network side of one command needs to know. Plain data: it loads no Netty class.
 *
 * @param prompt asked about hosts that no rule covers, if set
 * @param hostEnvironment the host's variables, for its proxy settings
 * @param connections takes each finished or refused connection, and never blocks
 */
public record Egress(
    HostRules hosts,
    @Nullable HostPrompt prompt,
    Duration promptDeadline,
    Map<String, String> hostEnvironment,
    Consumer<Connection> connections,
    Consumer<Refusal> refusals) {

  /** Returns whether any connection could be allowed. */
  public boolean isOpen() {
    return prompt != null || hosts.allowsAnything();
  }

  /** Returns the variables that point clients at a proxy on these loopback ports. */
  public static Map<String, String> proxyVariables(int httpPort, int socksPort) {
    Map<String, String> variables = new LinkedHashMap<>();
    variables.put("http_proxy", "http://127.0.0.1:" + httpPort);
    variables.put("https_proxy", "http://127.0.0.1:" + httpPort);
    variables.put("all_proxy", "socks5h://127.0.0.1:" + socksPort);
    variables.put("no_proxy", "localhost,127.0.0.1,::1");
    Map.copyOf(variables).forEach((k, v) -> variables.put(k.toUpperCase(Locale.ROOT), v));
    return variables;
  }
}
