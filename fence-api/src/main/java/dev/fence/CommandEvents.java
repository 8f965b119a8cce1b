package dev.fence;

import dev.fence.policy.Verdict;
import dev.fence.rules.command.Exec;
import dev.fence.rules.file.Devices;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.Running;
import dev.fence.text.PathText;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns what one command does into events.
 *
 * @param queue null if nobody listens
 */
record CommandEvents(long id, @Nullable EventQueue queue) implements ChangeObserver {
  boolean wanted() {
    return queue != null;
  }

  void started(List<String> argv) {
    post(Event.Kind.STARTED, String.join(" ", argv), "argv", argv);
  }

  void executed(Exec exec, long pid) {
    List<String> argv = exec.argv();
    post(
        Event.Kind.EXEC,
        String.join(" ", argv),
        "argv",
        List.copyOf(argv),
        "program",
        exec.realPath(),
        "pid",
        pid);
  }

  @Override
  public List<String> folders() {
    return List.of("/");
  }

  @Override
  public @Nullable Verdict before(FileChange change) {
    return null;
  }

  @Override
  public void after(FileChange change, boolean succeeded) {
    if (!succeeded || Devices.governs(change.path()) || PathText.isWithin(change.path(), "/proc")) {
      return;
    }
    String operation = Event.nameOf(change.operation());
    String destination = change.destination();
    if (destination == null) {
      post(Event.Kind.FILE_CHANGED, change.path(), "operation", operation);
      return;
    }
    if (change.operation() != Operation.LINK) {
      post(Event.Kind.FILE_CHANGED, change.path(), "operation", operation, "to", destination);
    }
    post(Event.Kind.FILE_CHANGED, destination, "operation", operation, "from", change.path());
  }

  void connected(Connection connection) {
    String host = connection.host();
    int port = connection.port();
    post(
        Event.Kind.CONNECTION,
        port == 0 ? host : (host.contains(":") ? "[" + host + "]" : host) + ":" + port,
        "outcome",
        Event.nameOf(connection.outcome()),
        "rule",
        connection.rule(),
        "bytesSent",
        connection.bytesSent(),
        "bytesReceived",
        connection.bytesReceived());
  }

  void requested(String method, String url) {
    post(Event.Kind.HTTP, url, "method", method);
  }

  void refused(Violation violation) {
    post(
        Event.Kind.VIOLATION,
        violation.target(),
        "kind",
        Event.nameOf(violation.kind()),
        "operation",
        violation.operation(),
        "rule",
        violation.rule(),
        "harmless",
        violation.harmless());
  }

  void ended(List<String> argv, Running.Exit exit, Duration wallTime) {
    Limit limit = exit.limit();
    post(
        Event.Kind.ENDED,
        String.join(" ", argv),
        "exitCode",
        exit.code(),
        "limit",
        limit == null ? null : Event.nameOf(limit),
        "wallTimeMillis",
        wallTime.toMillis(),
        "cpuTimeMillis",
        exit.cpuTime().toMillis());
  }

  void failed(List<String> argv, RuntimeException failure) {
    post(Event.Kind.ENDED, String.join(" ", argv), "error", failure.getMessage());
  }

  private void post(Event.Kind kind, String target, @Nullable Object... keysAndValues) {
    if (queue != null) {
      Map<String, @Nullable Object> details = new LinkedHashMap<>();
      for (int i = 0; i < keysAndValues.length; i += 2) {
        details.put(String.valueOf(keysAndValues[i]), keysAndValues[i + 1]);
      }
      queue.post(new Event(kind, id, target, details));
    }
  }

  void catchUp() throws InterruptedException {
    if (queue != null) {
      queue.catchUp();
    }
  }
}
