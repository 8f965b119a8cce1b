package dev.fence.net.dial;

import dev.fence.Connection.Outcome;
import dev.fence.SandboxException;
import dev.fence.net.channel.OpenChannels;
import dev.fence.net.channel.PullChannel;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.Host;
import dev.fence.rules.host.HostRules;
import dev.fence.rules.host.ProxyUrl;
import dev.fence.spi.Egress;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The one way out: judges a host, resolves it once, judges the addresses, and connects to those
 * same addresses or to another proxy. Used on the event loop alone.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every path ends by settling the link.
public final class Dialer {
  /** What the connection will carry. Another proxy takes HTTP requests with no tunnel. */
  public enum Traffic {
    BYTES,
    HTTP
  }

  /** Behind a company proxy, outside names often have no answer, not even a refusal. */
  private static final Duration LOOKUP_BEHIND_PROXY = Duration.ofSeconds(2);

  private final Set<DialAttempt> unsettled = new HashSet<>();
  private final Set<Integer> ownPorts = new HashSet<>();
  private final Egress egress;

  private final Duration timeout;
  private final EventLoop loop;
  private final Consumer<Runnable> onLoop;
  private final OpenChannels wires;
  private final Lookups lookups;
  private final ProxyVariables variables;
  private final @Nullable Prompts prompts;
  private boolean closed;

  public Dialer(
      Egress egress,
      Duration timeout,
      EventLoop loop,
      OpenChannels wires,
      Function<String, List<InetAddress>> resolver,
      Consumer<Runnable> onLoop) {
    this.egress = egress;

    this.timeout = timeout;
    this.loop = loop;
    this.onLoop = onLoop;
    this.wires = wires;
    lookups = new Lookups(resolver, onLoop);
    variables = new ProxyVariables(egress.hostEnvironment());
    prompts =
        egress.prompt() == null
            ? null
            : new Prompts(egress.prompt(), egress.promptDeadline(), loop, onLoop);
  }

  /** Notes a loopback port of this gateway, which the host's proxy variables may well name. */
  public void listensOn(int port) {
    ownPorts.add(port);
  }

  /** Returns a future that completes on the event loop, and never exceptionally. */
  public CompletableFuture<DialAttempt> dial(DialAttempt.Request asked, Traffic traffic) {
    Host host = Host.parse(asked.host());
    String text = host == null ? asked.host() : host.text();
    DialAttempt link =
        new DialAttempt(
            egress,
            new DialAttempt.Request(text, asked.port(), asked.pid(), asked.process()),
            traffic);
    Verdict verdict = egress.screen(text, asked.port());
    if (host == null || !verdict.allowed()) {
      link.deny(verdict);
    } else if (asked.port() == 0) {
      // To the rules port 0 means "any", so their answer says nothing about this request.
      link.allowedBy(verdict.rule());
      link.fail(Outcome.FAILED, "there is no port 0");
    } else {
      unsettled.add(link);
      link.settled.thenRun(() -> unsettled.remove(link));
      Dial dial = new Dial(link, new Endpoint(host, asked.port()), traffic);
      if (prompts == null || !dial.unlisted) {
        dial.proceed(verdict);
      } else if (closed) {
        link.cancel();
      } else {
        prompts.ask(dial.target).thenAccept(dial::proceed);
      }
    }
    return link.settled;
  }

  /** Judges and dials the host of an earlier attempt again. */
  public CompletableFuture<DialAttempt> redial(DialAttempt earlier) {
    return dial(earlier.request, earlier.traffic);
  }

  public Egress egress() {
    return egress;
  }

  /** Returns what runs a task on the event loop, from any thread, unless that loop has ended. */
  public Executor onLoop() {
    return onLoop::accept;
  }

  /** Runs an action on the event loop after a delay, unless a future has completed by then. */
  public void unlessDone(CompletableFuture<?> awaited, Duration delay, Runnable action) {
    Future<?> timer = loop.schedule(action, delay.toNanos(), TimeUnit.NANOSECONDS);
    awaited.whenComplete((result, failure) -> timer.cancel(false));
  }

  public boolean isDialing() {
    return unsettled.stream().anyMatch(DialAttempt::isAllowed);
  }

  /** Denies the attempts that wait for the prompt. */
  public void cancelQuestions() {
    unsettled.stream().filter(link -> !link.isAllowed()).toList().forEach(DialAttempt::cancel);
  }

  public void close() {
    closed = true;
    lookups.stop();
    List.copyOf(unsettled).forEach(DialAttempt::cancel);
  }

  /** The steps of one attempt. */
  private final class Dial {
    final DialAttempt link;
    final Endpoint target;
    final Traffic traffic;
    final boolean unlisted;
    final HostRules rules = egress.hosts();

    Dial(DialAttempt link, Endpoint target, Traffic traffic) {
      this.link = link;
      this.target = target;
      this.traffic = traffic;
      unlisted = rules.isUnlisted(target.host().text(), target.port());
    }

    void proceed(Verdict verdict) {
      if (!verdict.allowed()) {
        link.deny(verdict);
      }
      if (link.settled.isDone()) {
        return;
      }
      link.allowedBy(verdict.rule());
      if (closed) {
        link.cancel();
        return;
      }
      after(timeout, () -> link.fail(Outcome.TIMED_OUT, "timed out while connecting"));
      try {
        route();
      } catch (SandboxException unusableProxy) {
        link.allowedBy(verdict.rule() + ", but: " + unusableProxy.getMessage());
        link.fail(Outcome.FAILED, String.valueOf(unusableProxy.getMessage()));
      }
    }

    private void route() {
      Optional<Endpoint> mapped = rules.mapping(target.host(), target.port());
      if (rules.isReplayed(target.host(), target.port())) {
        link.connectToRecording();
      } else if (mapped.isPresent()) {
        connectUnjudged(mapped.get(), wire -> link.connect(wire, null));
      } else if (unlisted && rules.upstreamProxy().isPresent()) {
        connectThrough(rules.upstreamProxy().get());
      } else {
        ProxyUrl parent = parent();
        CompletableFuture<List<InetAddress>> found = lookups.find(target.host()).copy();
        if (parent != null) {
          after(LOOKUP_BEHIND_PROXY, () -> found.complete(List.of()));
        }
        found.thenAccept(addresses -> connectJudged(addresses, parent));
      }
    }

    private @Nullable ProxyUrl parent() {
      if (target.host().isLocal()) {
        return null;
      }
      return rules
          .parentProxy()
          .or(() -> variables.proxyFor(target, traffic == Traffic.HTTP))
          .filter(
              url -> !url.endpoint().host().isLocal() || !ownPorts.contains(url.endpoint().port()))
          .orElse(null);
    }

    private void connectJudged(List<InetAddress> addresses, @Nullable ProxyUrl parent) {
      List<InetAddress> passed = addresses.stream().filter(a -> judge(a).allowed()).toList();
      Optional<Verdict> refusal =
          addresses.stream().map(this::judge).filter(verdict -> !verdict.allowed()).findFirst();
      boolean local = !passed.isEmpty() && passed.stream().allMatch(a -> Host.of(a).isLocal());
      boolean direct = parent == null || local;
      // A parent proxy picks the address itself, so all of them must pass.
      if (refusal.isPresent() && (passed.isEmpty() || !direct)) {
        link.deny(refusal.get());
      } else if (parent == null || local) {
        AddressRacer.start(wires, link, passed, target.port(), wire -> link.connect(wire, null));
      } else {
        connectThrough(parent);
      }
    }

    private Verdict judge(InetAddress address) {
      return rules.checkResolved(address, target.port());
    }

    private void connectThrough(ProxyUrl proxy) {
      boolean decides = unlisted && rules.upstreamProxy().isPresent();
      connectUnjudged(
          proxy.endpoint(),
          wire -> {
            if (traffic == Traffic.HTTP) {
              link.connect(wire, proxy);
            } else {
              ProxyHandshake.start(wire, link, target, proxy, decides);
            }
          });
    }

    /** Connects to a place that the caller of the library chose, not the command. */
    private void connectUnjudged(Endpoint place, Consumer<PullChannel> connected) {
      lookups
          .find(place.host())
          .thenAccept(
              addresses -> AddressRacer.start(wires, link, addresses, place.port(), connected));
    }

    private void after(Duration delay, Runnable action) {
      unlessDone(link.settled, delay, action);
    }
  }
}
