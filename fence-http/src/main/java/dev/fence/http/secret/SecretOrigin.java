package dev.fence.http.secret;

import dev.fence.SandboxException;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.net.http.ServerEnd;
import dev.fence.policy.Verdict;
import dev.fence.task.Background;
import io.netty.handler.codec.http.HttpRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Stands in front of a host that has secrets, and fetches the values that a request asks for. */
final class SecretOrigin implements Origin {
  private final Secrets secrets;
  private final List<Secret> own;
  private final Route route;
  private final Origin host;

  SecretOrigin(Secrets secrets, List<Secret> own, Route route, Origin host) {
    this.secrets = secrets;
    this.own = own;
    this.route = route;
    this.host = host;
  }

  @Override
  public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
    boolean safe = target.secure() || route.isMocked();
    List<Secret> asked =
        own.stream().filter(one -> safe && Injection.holds(request, one.placeholder)).toList();
    return fetch(asked)
        .thenCompose(
            values ->
                host.open(request, target).thenApply(end -> new SecretEnd(end, values, secrets)));
  }

  private CompletableFuture<Map<String, String>> fetch(List<Secret> asked) {
    if (asked.stream().noneMatch(Secret::isSupplied)) {
      return CompletableFuture.completedFuture(valuesByPlaceholder(asked));
    }
    CompletableFuture<Map<String, String>> values = new CompletableFuture<>();
    route.whenLate(values, () -> fail(values, "the supplier of a secret did not answer in time"));
    Background.run(
        () -> {
          try {
            Map<String, String> found = valuesByPlaceholder(asked);
            route.loop().execute(() -> values.complete(found));
          } catch (SandboxException failure) {
            route.loop().execute(() -> fail(values, String.valueOf(failure.getMessage())));
          }
        });
    return values;
  }

  private Map<String, String> valuesByPlaceholder(List<Secret> asked) {
    Map<String, String> values = new HashMap<>();
    asked.forEach(secret -> values.put(secret.placeholder, secrets.reveal(secret)));
    return values;
  }

  private void fail(CompletableFuture<?> values, String why) {
    if (!values.isDone()) {
      route.report(Verdict.forbid("a failure (" + why + ")", "check the secret's supplier"));
      values.completeExceptionally(HttpFailure.badGateway(why));
    }
  }

  @Override
  public void close() {
    host.close();
  }
}
