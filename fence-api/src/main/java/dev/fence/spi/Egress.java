package dev.fence.spi;

import dev.fence.Connection;
import dev.fence.HostPrompt;
import dev.fence.Violation;
import dev.fence.policy.Key;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.host.Host;
import dev.fence.rules.host.HostRules;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the network side of one command needs to know. Plain data: it loads no Netty class.
 *
 * @param currentHosts gives the rules of the moment, which in a session can change
 * @param prompt asked about hosts that no rule covers, if set
 * @param hostEnvironment the host's variables, for its proxy settings
 * @param connections takes each finished or refused connection, and never blocks
 * @param requests takes the method and URL of each intercepted request, and never blocks
 * @param interception the secrets, mocks and recordings, if there are any
 * @param audited in an audit, the real rules: what they refuse is reported, and let through
 * @param remedies words the remedy for a refused host as its violation does, and never blocks
 */
public record Egress(
    Supplier<HostRules> currentHosts,
    @Nullable HostPrompt prompt,
    Duration promptDeadline,
    Map<String, String> hostEnvironment,
    Consumer<Connection> connections,
    Consumer<Refusal> refusals,
    BiConsumer<String, String> requests,
    @Nullable Interception interception,
    @Nullable Rules audited,
    Function<Refusal, String> remedies) {

  /** Describes a network that is not audited, and whose requests nobody listens to. */
  public Egress(
      Supplier<HostRules> currentHosts,
      @Nullable HostPrompt prompt,
      Duration promptDeadline,
      Map<String, String> hostEnvironment,
      Consumer<Connection> connections,
      Consumer<Refusal> refusals,
      @Nullable Interception interception) {
    this(
        currentHosts,
        prompt,
        promptDeadline,
        hostEnvironment,
        connections,
        refusals,
        (method, url) -> {},
        interception,
        null,
        refusal -> refusal.verdict().remedy());
  }

  /** Describes a network whose rules are fixed, and on which nothing is intercepted. */
  public Egress(
      HostRules hosts,
      @Nullable HostPrompt prompt,
      Duration promptDeadline,
      Map<String, String> hostEnvironment,
      Consumer<Connection> connections,
      Consumer<Refusal> refusals) {
    this(() -> hosts, prompt, promptDeadline, hostEnvironment, connections, refusals, null);
  }

  /** Returns the rules as they are now. */
  public HostRules hosts() {
    return currentHosts.get();
  }

  /** Returns whether any connection could be allowed. */
  public boolean isOpen() {
    return prompt != null || hosts().allowsAnything();
  }

  /**
   * Judges a host as far as can be done at once: it passes if a rule allows it, or if the prompt or
   * the upstream proxy may still do so. Port 0 stands for any port.
   */
  public Verdict screen(String host, int port) {
    if ((prompt != null || hosts().upstreamProxy().isPresent()) && hosts().isUnlisted(host, port)) {
      return Verdict.allow(prompt != null ? "onUnlistedHost" : "upstreamProxy");
    }
    Verdict verdict = hosts().check(host, port);
    Verdict real = audited != null && verdict.allowed() ? audited.hosts().check(host, port) : null;
    if (real != null && !real.allowed()) {
      refusals.accept(refusal(host, port, real));
    }
    return verdict;
  }

  /**
   * Reports a refused connection, or with port 0 a refused lookup, as a violation and to the
   * connection listeners.
   *
   * @param pid 0 if unknown
   * @param process empty if unknown
   */
  public void refused(String host, int port, Verdict verdict, long pid, String process) {
    refusals.accept(refusal(host, port, verdict).by(pid, process));
    Host parsed = Host.parse(host);
    String shown = parsed != null ? parsed.text() : host;
    connections.accept(new Attempt(shown, port, Connection.Outcome.DENIED, verdict.rule(), 0, 0));
  }

  /** Returns what to tell a client about getting a refused host allowed. */
  public String remedy(String host, int port, Verdict verdict) {
    return remedies.apply(refusal(host, port, verdict));
  }

  private static Refusal refusal(String host, int port, Verdict verdict) {
    Host parsed = Host.parse(host);
    Host shown = parsed != null ? parsed : new Host(host, null);
    boolean local = parsed != null && parsed.isLocal() && port != 0;
    return Refusal.of(
        local ? Violation.Kind.PORT : Violation.Kind.HOST,
        port == 0 ? "resolve" : "connect",
        local && shown.isLocalName() ? "127.0.0.1:" + port : shown.withPort(port),
        verdict);
  }

  /** Leaves out the host's variables, which may hold a proxy's password. */
  @Override
  public String toString() {
    return isOpen() ? "Egress[open]" : "Egress[closed]";
  }

  /** Returns the variables that point clients at a proxy on these loopback ports. */
  public static Map<String, String> proxyVariables(int httpPort, int socksPort) {
    Map<String, String> variables = new LinkedHashMap<>();
    variables.put("http_proxy", "http://127.0.0.1:" + httpPort);
    variables.put("https_proxy", "http://127.0.0.1:" + httpPort);
    variables.put("all_proxy", "socks5h://127.0.0.1:" + socksPort);
    variables.put("no_proxy", "localhost,127.0.0.1,::1");
    Map.copyOf(variables).forEach((k, v) -> variables.put(k.toUpperCase(Locale.ROOT), v));
    // Python prefers the lower-case name, and httpx makes no client if that names a SOCKS proxy.
    variables.put("all_proxy", "http://127.0.0.1:" + httpPort);
    return variables;
  }

  /** Returns a command's proxy variables, less those that the policy denies. */
  public static Map<String, String> proxyVariables(Rules rules, int httpPort, int socksPort) {
    Map<String, String> variables = proxyVariables(httpPort, socksPort);
    if (rules.settings().has(Key.SOCKS_PROXY_PORT)) {
      variables.put("all_proxy", variables.get("ALL_PROXY"));
    }
    variables.keySet().removeIf(rules.environment()::deniesProxyVariable);
    return variables;
  }
}
