package dev.fence.net.dial;

import static java.util.Objects.requireNonNull;

import dev.fence.Connection.Outcome;
import dev.fence.Violation;
import dev.fence.net.channel.Meter;
import dev.fence.net.channel.PullChannel;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Host;
import dev.fence.rules.host.ProxyUrl;
import dev.fence.spi.Attempt;
import dev.fence.spi.Egress;
import dev.fence.spi.Refusal;
import dev.fence.text.Text;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to reach a host, which is reported exactly once. Only {@link #outcome} may be called
 * off the event loop.
 */
public final class DialAttempt {
  /** What a client asked for, and who it is if that is known. */
  public record Request(String host, int port, long pid, String process) {}

  final Request request;
  final Dialer.Traffic traffic;

  /** Completes on the event loop when the outcome is known. */
  final CompletableFuture<DialAttempt> settled = new CompletableFuture<>();

  private final Egress egress;
  private volatile Outcome outcome = Outcome.FAILED;
  private @Nullable String rule;
  private String explanation = "";
  private @Nullable PullChannel wire;
  private @Nullable ProxyUrl proxy;

  DialAttempt(Egress egress, Request request, Dialer.Traffic traffic) {
    this.traffic = traffic;
    this.egress = egress;
    this.request = request;
  }

  public Request request() {
    return request;
  }

  /** Returns how the attempt ended. */
  public Outcome outcome() {
    return outcome;
  }

  /** Returns one printable line on why there is no connection. */
  public String explanation() {
    return explanation;
  }

  /** Returns false for a failed attempt, and for a host that a recording answers for. */
  public boolean hasWire() {
    return wire != null;
  }

  /** Closes the connection, which no client will use. */
  public void abandon() {
    if (wire != null) {
      wire.reset();
    }
  }

  public PullChannel wire() {
    return requireNonNull(wire);
  }

  /** Returns the proxy at the other end of the wire, if it takes requests rather than a tunnel. */
  public @Nullable ProxyUrl proxy() {
    return proxy;
  }

  void allowedBy(String allowing) {
    rule = allowing;
  }

  void deny(Verdict verdict) {
    if (!settled.isDone()) {
      egress.refused(request.host(), request.port(), verdict, request.pid(), request.process());
      String remedy = egress.remedy(request.host(), request.port(), verdict);
      settle(Outcome.DENIED, "denied by " + verdict.rule() + "; " + remedy);
    }
  }

  void fail(Outcome how, String why) {
    if (!settled.isDone()) {
      report(how, 0, 0);
      settle(how, why);
    }
  }

  /** Ends an attempt that nobody waits for any more. One that was not yet allowed is denied. */
  void cancel() {
    if (rule == null) {
      deny(Prompts.unanswered(request.host()));
    } else {
      fail(Outcome.FAILED, "the proxy is closing");
    }
  }

  boolean isAllowed() {
    return rule != null;
  }

  void connect(PullChannel connected, @Nullable ProxyUrl via) {
    if (settled.isDone()) {
      connected.closeNow();
      return;
    }
    wire = connected;
    proxy = via;
    Meter meter = connected.meter();
    meter.destination = new Host(request.host(), null).withPort(request.port());
    var unused =
        connected
            .channel()
            .closeFuture()
            .addListener(closed -> report(Outcome.CONNECTED, meter.sent, meter.received));
    settle(Outcome.CONNECTED, "connected");
  }

  /** Succeeds with no connection, and so with no bytes to count. */
  void connectToRecording() {
    report(Outcome.CONNECTED, 0, 0);
    settle(Outcome.CONNECTED, "replayed");
  }

  /** Reports that a connection is being closed over data that its host has not yet taken. */
  public static void reportLoss(Egress egress, String destination) {
    Verdict verdict =
        Verdict.forbid(
            "the command's end (what it had sent was not all delivered)",
            "have the command wait for the host's answer before it exits");
    egress.refusals().accept(Refusal.of(Violation.Kind.FAILURE, "send", destination, verdict));
  }

  private void report(Outcome how, long sent, long received) {
    String decided = rule == null ? "" : rule;
    egress
        .connections()
        .accept(new Attempt(request.host(), request.port(), how, decided, sent, received));
  }

  private void settle(Outcome how, String why) {
    outcome = how;
    explanation = Text.printable(request.host() + ":" + request.port() + ": " + why);
    settled.complete(this);
  }
}
