package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts unlisted hosts and asked commands to the user, on the controlling terminal. */
final class TerminalQuestions {
  /** A question stays on the screen until it is answered, so it must not expire before. */
  private static final Duration PATIENCE = Duration.ofDays(7);

  private enum Answer {
    ONCE,
    ALWAYS,
    NO
  }

  private final RandomAccessFile terminal;
  private final List<String> launched;
  private final CompletableFuture<@Nullable SandboxedProcess> process = new CompletableFuture<>();
  private final Set<Object> always = new HashSet<>();

  private TerminalQuestions(RandomAccessFile terminal, List<String> launched) {
    this.terminal = terminal;
    this.launched = launched;
  }

  /** Sets the builder's prompts. Returns null, having said so, if there is nobody to ask. */
  static @Nullable TerminalQuestions addTo(Sandbox.Builder builder, List<String> launched) {
    TerminalQuestions questions;
    try {
      questions = new TerminalQuestions(new RandomAccessFile("/dev/tty", "rw"), launched);
    } catch (IOException noTerminal) {
      Console.note("warning: --ask needs a terminal, so whatever it would ask about is denied");
      return null;
    }
    builder
        .onUnlistedHost(questions::aboutHost, PATIENCE)
        .onAskedCommand(questions::aboutCommand, PATIENCE);
    return questions;
  }

  void started(SandboxedProcess started) {
    process.complete(started);
  }

  private CompletionStage<Boolean> aboutHost(String host, int port) {
    String target = (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    return ask(target, "reach " + Console.printable(target), process);
  }

  private CompletionStage<Boolean> aboutCommand(List<String> argv) {
    String line =
        argv.stream()
            .map(word -> word.matches("[\\w@%+=:,./-]+") ? word : Console.quoted(word))
            .collect(Collectors.joining(" "));
    // The question about the launch itself comes before there is a process to take turns with.
    boolean isLaunch = argv.equals(launched) && !process.isDone();
    return ask(argv, "run " + line, isLaunch ? CompletableFuture.completedFuture(null) : process);
  }

  private CompletionStage<Boolean> ask(
      Object subject, String act, CompletableFuture<@Nullable SandboxedProcess> asker) {
    SandboxedProcess running = asker.join();
    synchronized (always) {
      Answer answer = Answer.ALWAYS;
      if (!always.contains(subject)) {
        answer = running == null ? converse(act) : running.withTerminal(() -> converse(act));
      }
      if (answer == Answer.ALWAYS) {
        always.add(subject);
      }
      return CompletableFuture.completedFuture(answer != Answer.NO);
    }
  }

  private Answer converse(String act) {
    try {
      terminal.write(
          ("fence: let the command " + act + "? [o]nce, [a]lways, [N]o: ").getBytes(UTF_8));
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      for (int key = terminal.read();
          key >= 0 && key != '\n' && key != '\r';
          key = terminal.read()) {
        line.write(key);
      }
      // A full-screen program may have had the terminal report the mouse and the focus.
      String typed = line.toString(UTF_8).replaceAll("\033\\[[0-?]*[@-~]", "");
      return switch (typed.strip().toLowerCase(Locale.ROOT)) {
        case "o", "once", "y", "yes" -> Answer.ONCE;
        case "a", "always" -> Answer.ALWAYS;
        default -> Answer.NO;
      };
    } catch (IOException hungUp) {
      return Answer.NO;
    }
  }
}
