package dev.fence.net.dial;

import dev.fence.HostPrompt;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.task.Background;
import dev.fence.task.Log;
import dev.fence.text.Text;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Asks the application about unlisted hosts. Connections to one endpoint share an open question.
 * Used on the event loop alone.
 */
final class Prompts {
  private static final Log LOG = Log.of(Prompts.class);

  /** A callback may block its thread, so a command must not be able to open any number. */
  private static final int MAX_OPEN = 256;

  /** A refused client tries the name's other address at once, which is no new question. */
  private static final long REFUSAL_MEMORY_MILLIS = 500;

  private final Map<Endpoint, CompletableFuture<Verdict>> open = new HashMap<>();
  private final HostPrompt prompt;
  private final Duration deadline;
  private final EventLoop loop;
  private final Consumer<Runnable> onLoop;

  Prompts(HostPrompt prompt, Duration deadline, EventLoop loop, Consumer<Runnable> onLoop) {
    this.prompt = prompt;
    this.deadline = deadline;
    this.loop = loop;
    this.onLoop = onLoop;
  }

  static Verdict unanswered(String host) {
    return refusal("no answer in time", host);
  }

  private static Verdict refusal(String why, String host) {
    return Verdict.notGranted(
        "onUnlistedHost (" + why + ")", "add allowDomain(" + Text.quoted(host) + ")");
  }

  /** Returns a future that completes on the event loop, and never exceptionally. */
  CompletableFuture<Verdict> ask(Endpoint target) {
    String host = target.host().text();
    CompletableFuture<Verdict> shared = open.get(target);
    if (shared != null) {
      return shared;
    }
    if (open.size() >= MAX_OPEN) {
      return CompletableFuture.completedFuture(refusal("too many open questions", host));
    }
    CompletableFuture<Verdict> answer = new CompletableFuture<>();
    open.put(target, answer);
    Future<?> timer =
        loop.schedule(
            () -> answer.complete(unanswered(host)), deadline.toMillis(), TimeUnit.MILLISECONDS);
    var unused =
        answer.thenAccept(
            verdict -> {
              timer.cancel(false);
              long memory = verdict.allowed() ? 0 : REFUSAL_MEMORY_MILLIS;
              Runnable forget = () -> open.remove(target);
              var unusedTimer = loop.schedule(forget, memory, TimeUnit.MILLISECONDS);
            });
    Background.run(() -> call(target, verdict -> onLoop.accept(() -> answer.complete(verdict))));
    return answer;
  }

  private void call(Endpoint target, Consumer<Verdict> answer) {
    String host = target.host().text();
    var unused =
        CompletableFuture.completedFuture(target.port())
            .thenCompose(port -> prompt.ask(host, port))
            .whenComplete(
                (yes, failure) -> {
                  if (failure != null) {
                    LOG.warn("The host prompt failed", failure);
                    answer.accept(refusal("the callback failed", host));
                  } else if (Boolean.TRUE.equals(yes)) {
                    answer.accept(Verdict.allow("onUnlistedHost"));
                  } else {
                    answer.accept(refusal("answered no", host));
                  }
                });
  }
}
