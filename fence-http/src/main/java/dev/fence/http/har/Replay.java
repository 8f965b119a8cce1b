package dev.fence.http.har;

import dev.fence.Violation;
import dev.fence.http.body.Spool;
import dev.fence.http.secret.Secrets;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.net.http.ServerEnd;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import io.netty.handler.codec.http.HttpRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers requests from a HAR file, and knows which entries have been used. Thread-safe. */
public final class Replay implements AutoCloseable {
  private static final int MAX_SHOWN = 500;

  private final Path file;
  private final Spool spool = new Spool();
  private final BodyDigest digests;
  private final Set<String> ignoredInQuery;
  private final List<ReplayEntry> entries;
  private final Set<Endpoint> hosts = new HashSet<>();

  /** The answers that are still to be given, of which the last stays. */
  private final Map<RequestKey, Deque<ReplayEntry>> answers = new LinkedHashMap<>();

  private final BitSet used = new BitSet();

  /**
   * Reads the file.
   *
   * @throws dev.fence.SandboxException if it is missing or malformed
   */
  public Replay(Path file, Set<String> ignored, Secrets secrets) {
    this.file = file;
    digests = new BodyDigest(ignored);
    try {
      entries = new HarReader(file, new EntryReader(spool, digests, secrets.fromMarkers())).read();
    } catch (RuntimeException | Error failure) {
      spool.close();
      throw failure;
    }
    ignoredInQuery = new HashSet<>(ignored);
    for (ReplayEntry entry : entries) {
      Endpoint endpoint = entry.target().endpoint();
      hosts.add(endpoint.host().isLocal() ? endpoint : new Endpoint(endpoint.host(), 0));
      // Where this sandbox does not know a secret, the command may send any value in its place.
      Parameters.ofUrl(entry.target().path()).stream()
          .filter(pair -> Secrets.MARKER.matcher(pair.value()).find())
          .forEach(pair -> ignoredInQuery.add(pair.name()));
    }
    List<ReplayEntry> inOrder = new ArrayList<>(entries);
    if (entries.stream().noneMatch(entry -> entry.started().equals(Instant.MAX))) {
      inOrder.sort(Comparator.comparing(ReplayEntry::started));
    }
    for (ReplayEntry entry : inOrder) {
      RequestKey key =
          RequestKey.of(entry.method(), entry.target(), ignoredInQuery, entry.bodyDigest());
      answers.computeIfAbsent(key, first -> new ArrayDeque<>(1)).add(entry);
    }
  }

  /** Returns the recorded hosts. Only one on loopback has a port, since others live there too. */
  public Set<Endpoint> hosts() {
    return hosts;
  }

  /** Returns the method and URL of each entry that has not been asked for. */
  public synchronized List<String> unused() {
    return entries.stream().filter(one -> !used.get(one.number())).map(ReplayEntry::label).toList();
  }

  public Origin origin(Route route) {
    return new Origin() {
      @Override
      public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
        return CompletableFuture.completedFuture(
            new ReplayEnd(
                request, digests, body -> answer(route, request.method().name(), target, body)));
      }

      @Override
      public void close() {}
    };
  }

  private ReplayEntry answer(Route route, String method, RequestTarget target, String body) {
    RequestKey key = RequestKey.of(method, target, ignoredInQuery, body);
    ReplayEntry found = take(key);
    if (found != null) {
      return found;
    }
    String request = shortened(method + " " + target.url());
    Verdict verdict = Verdict.forbid("replayHttp(" + file + ")", advice(key));
    route.report(Violation.Kind.REQUEST, "request", request, verdict);
    throw HttpFailure.badGateway(request + " is not in the recording; " + verdict.remedy());
  }

  private synchronized @Nullable ReplayEntry take(RequestKey key) {
    Deque<ReplayEntry> left = answers.getOrDefault(key, answers.get(key.withAnyBody()));
    if (left == null) {
      return null;
    }
    ReplayEntry entry = left.size() > 1 ? left.remove() : left.element();
    used.set(entry.number());
    return entry;
  }

  private synchronized String advice(RequestKey key) {
    Map.Entry<RequestKey, Deque<ReplayEntry>> nearest =
        answers.entrySet().stream()
            .max(Comparator.comparingDouble(other -> key.likeness(other.getKey())))
            .orElseThrow();
    ReplayEntry entry = nearest.getValue().element();
    List<String> parts = key.differences(nearest.getKey());
    return "the nearest is entry %d, %s, with another %s; record again%s"
        .formatted(
            entry.number(),
            shortened(entry.label()),
            String.join(" and ", parts),
            List.of("query", "body").containsAll(parts)
                ? ", or name what varies with ignoreInReplay"
                : "");
  }

  private static String shortened(String text) {
    return text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN) + "..." : text;
  }

  @Override
  public void close() {
    spool.close();
  }
}
