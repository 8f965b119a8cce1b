package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;

/**
 * The shell tool of an agent. Its commands run in one session. When one is refused something, the
 * user is asked, and the command is tried again with what was granted.
 */
public final class ShellTool {
  private static final Scanner USER = new Scanner(System.in, UTF_8);

  private final Session session;

  private ShellTool(Session session) {
    this.session = session;
  }

  /** Runs what the model wrote, and returns what to tell the model. */
  private String call(String script) {
    Command command =
        Command.shell(script).timeout(Duration.ofMinutes(2)).keepHeadAndTail(2_000, 8_000);
    Result result = session.run(command);
    while (result.exitCode() != 0 && grantSome(result)) {
      result = session.run(command);
    }
    return result.stdout()
        + result.stderr()
        + result.refusalSummary()
        + "exit code "
        + result.exitCode();
  }

  private boolean grantSome(Result result) {
    Policy before = session.policy();
    for (Policy grant : result.suggestions()) {
      if (ask("Grant " + grant + " and try again?")) {
        session.grant(grant);
      }
    }
    return !session.policy().equals(before);
  }

  private static synchronized boolean ask(String question) {
    System.out.println(question + " [y/N]");
    return USER.hasNextLine() && USER.nextLine().strip().equalsIgnoreCase("y");
  }

  public static void main(String[] args) throws IOException {
    Path project = Files.createTempDirectory("project");
    Sandbox.Builder builder =
        Sandbox.builder()
            .workingDirectory(project)
            .askCommand("rm")
            // The model chose these words, and Command escapes whatever could steer a terminal.
            .onAskedCommand(
                argv -> CompletableFuture.completedFuture(ask("Run " + Command.of(argv) + "?")));
    try (Sandbox sandbox = builder.build();
        Session session = sandbox.openSession()) {
      ShellTool tool = new ShellTool(session);
      // A model would write these, one after the other.
      for (String script :
          List.of(
              "echo 'buy milk' > $TMPDIR/draft",
              "cp $TMPDIR/draft notes.txt && cat notes.txt",
              "curl -fsS https://tracker.example/",
              "rm notes.txt")) {
        System.out.println("model: " + script);
        System.out.println("tool: " + tool.call(script));
      }
    } finally {
      Files.deleteIfExists(project.resolve("notes.txt"));
      Files.delete(project);
    }
  }
}
