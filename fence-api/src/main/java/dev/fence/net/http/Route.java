package dev.fence.net.http;

import static java.util.Objects.requireNonNull;

import dev.fence.Connection.Outcome;
import dev.fence.Violation;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.channel.Tunnel;
import dev.fence.net.dial.DialAttempt;
import dev.fence.net.dial.Dialer;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.Host;
import dev.fence.spi.Egress;
import dev.fence.spi.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The way from one client to a host that has been allowed and dialled. It gives out that first
 * connection, and dials again for more. Used on the event loop alone.
 */
public final class Route {
  private final Dialer dialer;
  private final DialAttempt first;
  private final Endpoint endpoint;
  private final Timeouts timeouts;
  private boolean firstTaken;

  /** Takes over an attempt that has connected. */
  public Route(Dialer dialer, DialAttempt first, Timeouts timeouts) {
    this.dialer = dialer;
    this.first = first;
    this.timeouts = timeouts;
    DialAttempt.Request asked = first.request();
    endpoint = new Endpoint(requireNonNull(Host.parse(asked.host())), asked.port());
  }

  /** Carries a client's bytes to the host: untouched, unless the interceptor covers the host. */
  public void join(PullChannel client) {
    Interceptor interceptor = interceptor();
    if (interceptor != null && interceptor.covers(this)) {
      client.useCodecs();
      interceptor.serve(client, this);
    } else {
      tunnel(client);
    }
  }

  /** Gives the first connection to a client, and copies their bytes. */
  public void tunnel(PullChannel client) {
    firstTaken = true;
    Tunnel.join(client, first.wire(), timeouts.idle());
  }

  @Nullable Interceptor interceptor() {
    return (Interceptor) egress().interception();
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  public Timeouts timeouts() {
    return timeouts;
  }

  public Egress egress() {
    return dialer.egress();
  }

  /** Returns what runs a task on the event loop, from any thread. */
  public Executor loop() {
    return dialer.onLoop();
  }

  /** Runs an action if a future has not completed in the time that connecting may take. */
  public void whenLate(CompletableFuture<?> awaited, Runnable action) {
    dialer.unlessDone(awaited, timeouts.connect(), action);
  }

  /** Returns whether a recording answers for the host, so that there is no connection. */
  public boolean isReplayed() {
    return !first.hasWire();
  }

  public boolean isMocked() {
    return egress().hosts().isMocked(endpoint.host(), endpoint.port());
  }

  /** Returns the first connection, without giving it out. */
  public PullChannel firstWire() {
    return first.wire();
  }

  /** Gives out a connection. The future fails with an {@link HttpFailure}. */
  public CompletableFuture<DialAttempt> connect() {
    // A server closes a connection on which nothing is said, while its client may keep it.
    if (!firstTaken && !first.wire().isDrained()) {
      firstTaken = true;
      return CompletableFuture.completedFuture(first);
    }
    close();
    return dialer
        .redial(first)
        .thenApply(
            link -> {
              if (link.outcome() != Outcome.CONNECTED) {
                throw HttpFailure.of(link);
              }
              return link;
            });
  }

  /** Closes the first connection, unless it has been given out. */
  public void close() {
    if (!firstTaken && first.hasWire()) {
      first.wire().finish();
    }
    firstTaken = true;
  }

  /** Reports a violation of the client. */
  public void report(Violation.Kind kind, String operation, String target, Verdict verdict) {
    DialAttempt.Request asked = first.request();
    egress()
        .refusals()
        .accept(Refusal.of(kind, operation, target, verdict).by(asked.pid(), asked.process()));
  }

  /** Reports that a connection to the host was refused after all. */
  public void report(Verdict verdict) {
    report(Violation.Kind.HOST, "connect", endpoint.toString(), verdict);
  }
}
