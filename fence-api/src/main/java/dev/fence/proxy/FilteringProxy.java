package dev.fence.proxy;

import static java.util.Objects.requireNonNull;

import dev.fence.Connection;
import dev.fence.HostPrompt;
import dev.fence.SandboxException;
import dev.fence.net.LoopbackProxy;
import dev.fence.net.channel.Timeouts;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.Egress;
import dev.fence.spi.HttpOptions;
import dev.fence.spi.Interception;
import dev.fence.task.Listeners;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP and SOCKS5 proxy on one loopback port that lets its clients reach only the hosts that its
 * rules allow. Thread-safe.
 *
 * <pre>{@code
 * try (FilteringProxy proxy = FilteringProxy.builder().allowDomain("*.example.com").start()) {
 *   HttpClient client = HttpClient.newBuilder().proxy(ProxySelector.of(proxy.address())).build();
 * }
 * }</pre>
 *
 * <p>An HTTP client gets status 403 for a refusal, with the rule in the body, 504 for a timeout and
 * 502 for any other failure. The proxy confines nobody: a program that ignores it is not filtered,
 * and any process of this machine may use it.
 */
public final class FilteringProxy implements AutoCloseable {
  private final LoopbackProxy proxy;
  private final Listeners listeners;
  private final @Nullable Interception http;

  private FilteringProxy(LoopbackProxy proxy, Listeners listeners, @Nullable Interception http) {
    this.http = http;
    this.proxy = proxy;
    this.listeners = listeners;
  }

  /** Returns a builder that allows no host. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns where it listens, for both protocols. */
  public InetSocketAddress address() {
    return new InetSocketAddress("127.0.0.1", proxy.httpPort());
  }

  /**
   * Returns {@code http_proxy} and the other variables that point programs at it. With secrets,
   * mocks or a recording, they also hold the placeholders and name the trust stores.
   */
  public Map<String, String> environment() {
    Map<String, String> variables = Egress.proxyVariables(proxy.httpPort(), proxy.socksPort());
    return Map.copyOf(http == null ? variables : http.environment(variables));
  }

  /** Returns the method and URL of each entry of the replayed file that nobody has asked for. */
  public List<String> unreplayedRequests() {
    return http == null ? List.of() : http.unreplayedRequests();
  }

  /**
   * Stops listening, closes every connection and saves the recording. A prompt listener has then
   * seen every connection.
   *
   * @throws SandboxException if the recording cannot be saved
   */
  @Override
  public void close() {
    proxy.close();
    try (http) {
      if (http != null) {
        http.save();
      }
      listeners.catchUp();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Collects a proxy's rules. Not thread-safe. A malformed value is refused at once. */
  public static final class Builder {
    private static final Duration MAX_TIMEOUT = Duration.ofDays(36_500);

    private final List<Consumer<? super Connection>> onConnection = new ArrayList<>();
    private Settings settings = CheckedSettings.EMPTY;
    private HttpOptions options = HttpOptions.NONE;
    private @Nullable HostPrompt prompt;
    private Duration promptDeadline = Duration.ofSeconds(60);
    private Duration connectTimeout = Timeouts.DEFAULT.connect();
    private Duration requestTimeout = Timeouts.DEFAULT.request();
    private Duration idleTimeout = Duration.ofHours(1);
    private int port;

    private Builder() {}

    /**
     * Allows these hosts, written as for {@link dev.fence.Sandbox.Builder#allowDomain}. A service
     * on loopback needs its address allowed, as in {@code 127.0.0.1:5432}.
     */
    public Builder allowDomain(String... patterns) {
      settings = settings.with(Key.ALLOWED_DOMAINS, List.of(patterns));
      return this;
    }

    /** Denies these hosts, whatever allows them. */
    public Builder denyDomain(String... patterns) {
      settings = settings.with(Key.DENIED_DOMAINS, List.of(patterns));
      return this;
    }

    /** Allows a {@code name} or {@code name:port}, and sends its connections to another address. */
    public Builder mapHost(String name, InetSocketAddress address) {
      settings = settings.withEntry(Key.HOSTS, name, HostRules.mappingTarget(address));
      return this;
    }

    /** Mocks a host, as {@link dev.fence.Sandbox.Builder#mockHost} does. */
    public Builder mockHost(String name, InetSocketAddress address) {
      settings = settings.withEntry(Key.MOCKS, name, HostRules.mappingTarget(address));
      return this;
    }

    /**
     * Adds a secret, as {@link dev.fence.Sandbox.Builder#secret(String, String...)} does. Its
     * placeholder is in {@link FilteringProxy#environment}.
     */
    public Builder secret(String name, String... hosts) {
      settings = Interception.withSecret(settings, name, hosts);
      return this;
    }

    /** Adds a secret whose value is asked for at the start, and for each request that needs it. */
    public Builder secret(String name, Supplier<String> value, String... hosts) {
      secret(name, hosts);
      options = options.supplying(name, value);
      return this;
    }

    /** Trusts the roots in a PEM or DER file too. */
    public Builder trustCertificate(Path file) {
      settings = settings.with(Key.TRUSTED_CERTIFICATES, PathText.of(file.toAbsolutePath()));
      return this;
    }

    /** Records requests, as {@link dev.fence.Sandbox.Builder#recordHttp} does. */
    public Builder recordHttp(Path file) {
      options = options.recordingTo(file);
      return this;
    }

    /** Records these headers too, which are left out as credentials. */
    public Builder keepInRecording(String... headers) {
      options = options.keeping(headers);
      return this;
    }

    /** Answers from a HAR file, as {@link dev.fence.Sandbox.Builder#replayHttp} does. */
    public Builder replayHttp(Path file) {
      options = options.replaying(file);
      return this;
    }

    /** Makes replay ignore the query parameters, form fields and JSON fields of these names. */
    public Builder ignoreInReplay(String... names) {
      options = options.ignoring(names);
      return this;
    }

    /**
     * Sends allowed traffic through another proxy, {@code http://[user:password@]host:port}. The
     * default is this JVM's own proxy variables.
     */
    public Builder parentProxy(String url) {
      settings = settings.with(Key.PARENT_PROXY, url);
      return this;
    }

    /** Listens on this port of 127.0.0.1. The default, 0, picks a free one. */
    public Builder port(int port) {
      if (port < 0 || port > 0xffff) {
        throw Text.invalid("port", Integer.toString(port), "give a number from 0 to 65535");
      }
      this.port = port;
      return this;
    }

    /** Limits the time to look a host up and connect to it. The default is 30 seconds. */
    public Builder connectTimeout(Duration timeout) {
      connectTimeout = positive(timeout);
      return this;
    }

    /** Limits the time that a client has to send a request's head. The default is a minute. */
    public Builder requestTimeout(Duration timeout) {
      requestTimeout = positive(timeout);
      return this;
    }

    /** Ends a request or tunnel on which nothing moves for this long. The default is an hour. */
    public Builder idleTimeout(Duration timeout) {
      idleTimeout = positive(timeout);
      return this;
    }

    /**
     * Adds a listener for each connection, allowed or not, once it is over. Listeners are called
     * one at a time on a background thread; a slow or throwing one never stalls the proxy.
     */
    public Builder onConnection(Consumer<? super Connection> listener) {
      onConnection.add(requireNonNull(listener));
      return this;
    }

    /** Asks the application about hosts that no rule covers, and denies after a minute. */
    public Builder onUnlistedHost(HostPrompt prompt) {
      this.prompt = requireNonNull(prompt);
      return this;
    }

    /** Asks the application about hosts that no rule covers, and denies after the deadline. */
    public Builder onUnlistedHost(HostPrompt prompt, Duration deadline) {
      promptDeadline = positive(deadline);
      return onUnlistedHost(prompt);
    }

    /**
     * Starts a proxy, which the caller closes.
     *
     * @throws SandboxException if the port is busy, or a secret or a file is missing
     */
    public FilteringProxy start() {
      Interception http = Interception.open(settings, options, Path.of("").toAbsolutePath());
      try {
        return start(http);
      } catch (RuntimeException | Error failure) {
        if (http != null) {
          http.close();
        }
        throw failure;
      }
    }

    private FilteringProxy start(@Nullable Interception http) {
      Listeners listeners = new Listeners();
      List<Consumer<? super Connection>> told = List.copyOf(onConnection);
      HostRules hosts = HostRules.of(settings, http == null ? Set.of() : http.replayedHosts());
      Egress egress =
          new Egress(
              () -> hosts,
              prompt,
              promptDeadline,
              System.getenv(),
              connection -> listeners.post(told, connection),
              refusal -> {},
              http);
      Timeouts timeouts = new Timeouts(connectTimeout, requestTimeout, idleTimeout);
      return new FilteringProxy(LoopbackProxy.start(egress, timeouts, port), listeners, http);
    }

    private static Duration positive(Duration timeout) {
      if (timeout.isNegative() || timeout.isZero()) {
        throw Text.invalid("timeout", timeout.toString(), "give a positive time");
      }
      return timeout.compareTo(MAX_TIMEOUT) > 0 ? MAX_TIMEOUT : timeout;
    }
  }
}
