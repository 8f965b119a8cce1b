package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;

/**
 * Wraps a process that behaves like a coding agent. Violations show as they happen, and the user is
 * asked about each host that no rule covers.
 */
public final class Agent {
  private static final String AGENT =
      """
      echo plan > notes.txt && echo "agent: wrote my notes"
      echo 'alias ls=rm' > .bashrc || echo "agent: could not change .bashrc"
      git push || echo "agent: could not push"
      for host in docs.example tracker.example; do
        echo "agent: $host says $(curl -fs "http://$host/" || echo nothing)"
      done
      rm notes.txt
      """;

  private Agent() {}

  public static void main(String[] args) throws IOException {
    Scanner user = new Scanner(System.in, UTF_8);
    Path workspace = Files.createTempDirectory("agent");
    HttpServer site = Demo.serve(0, () -> "hello");
    // So that the example runs offline, this proxy plays the Internet. Leave it out in earnest.
    try (FilteringProxy internet =
        FilteringProxy.builder()
            .mapHost("docs.example", site.getAddress())
            .mapHost("tracker.example", site.getAddress())
            .start()) {
      Sandbox.builder()
          .workingDirectory(workspace)
          .allowWrite(workspace)
          .denyCommand("git push")
          .upstreamProxy("http://127.0.0.1:" + internet.address().getPort())
          .onViolation(violation -> System.out.println("violation: " + violation))
          .onUnlistedHost((host, port) -> CompletableFuture.supplyAsync(() -> ask(user, host)))
          .run(Command.of("sh").stdin(AGENT).stdout(System.out));
    } finally {
      site.stop(0);
      Files.delete(workspace);
    }
  }

  private static synchronized boolean ask(Scanner user, String host) {
    System.out.println("Let the agent reach " + host + "? [y/N]");
    return user.hasNextLine() && user.nextLine().strip().equalsIgnoreCase("y");
  }
}
