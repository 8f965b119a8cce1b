package dev.fence.macos;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.Limit;
import dev.fence.SandboxException;
import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's side of {@code launcher.pl}. Only background threads touch the control socket: an
 * interrupt would close it, and that kills the command.
 */
final class Launcher {
  private static final Log LOG = Log.of(Launcher.class);
  private static final int SIGKILL = 9;
  private static final int SIGXFSZ = 25;

  /**
   * What to execute.
   *
   * @param fileSize the limit in bytes, or 0
   * @param keepsJobs whether the processes that the command leaves behind live on
   */
  record Plan(
      List<String> argv,
      String directory,
      Map<String, String> environment,
      boolean newSession,
      Launch.@Nullable TerminalSize terminal,
      long fileSize,
      boolean keepsJobs) {}

  private final Plan plan;
  private final Process process;
  private final CompletableFuture<Long> pid = new CompletableFuture<>();
  private final CompletableFuture<Running.Exit> exit = new CompletableFuture<>();
  private final CompletableFuture<Running.Exit> exitBeforeJobs = new CompletableFuture<>();
  private final CompletableFuture<SocketChannel> connected = new CompletableFuture<>();
  private CompletableFuture<SocketChannel> ordersSent = connected;

  private Launcher(Plan plan, Process process) {
    this.plan = plan;
    this.process = process;
  }

  /** Returns once the plan's program has been executed. The launcher removes the folders. */
  static Launcher start(Plan plan, Launch.Stdio stdio, CommandFolder scratch) throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(PathText.toPath(scratch.controlSocket())));
      Process process = stdio.applyTo(Tools.unconfined(commandLine(plan, scratch))).start();
      Launcher launcher = new Launcher(plan, process);
      Background.run(() -> launcher.converse(server));
      Background.run(() -> launcher.stopWaitingIfItDies(server));
      launcher.awaitStart();
      return launcher;
    }
  }

  /** The script goes in as an argument, so that there is no file for a command to replace. */
  private static List<String> commandLine(Plan plan, CommandFolder scratch) throws IOException {
    List<String> argv = new ArrayList<>();
    if (plan.fileSize() > 0) {
      // Perl has no setrlimit. Only bash, of the system's shells, is sure to count in KiB.
      String limit = "ulimit -f " + plan.fileSize() / 1024 + " && exec \"$@\"";
      argv.addAll(List.of("/bin/bash", "--norc", "-c", limit, "bash"));
    }
    try (InputStream script = requireNonNull(Launcher.class.getResourceAsStream("launcher.pl"))) {
      argv.addAll(List.of(Tools.PERL, "-f", "-e", new String(script.readAllBytes(), US_ASCII)));
    }
    argv.addAll(List.of(scratch.controlSocket(), scratch.id()));
    argv.addAll(scratch.made());
    return argv;
  }

  private void awaitStart() {
    try {
      pid.join();
    } catch (CompletionException e) {
      process.destroyForcibly();
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The command could not be started: " + requireNonNull(e.getCause()).getMessage(),
          e.getCause());
    }
  }

  private void stopWaitingIfItDies(ServerSocketChannel server) {
    try (server) {
      Waiting.forExit(process);
    } catch (IOException e) {
      LOG.debug("The control socket did not close cleanly", e);
    }
  }

  private void converse(ServerSocketChannel server) {
    String last = null;
    ProcessHandle command = null;
    try (SocketChannel control = server.accept()) {
      write(control, encodedPlan());
      connected.complete(control);
      BufferedReader lines = new BufferedReader(Channels.newReader(control, UTF_8));
      last = lines.readLine();
      if (last != null && last.startsWith("started ")) {
        long started = Long.parseLong(last.substring("started ".length()));
        command = ProcessHandle.of(started).orElse(null);
        pid.complete(started);
        last = lines.readLine();
      }
      if (last != null && last.startsWith("jobs ")) {
        exitBeforeJobs.complete(exitOf(List.of(last.split(" ", -1))));
        last = lines.readLine();
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("The launcher was lost", e);
    }
    Waiting.forExit(process);
    if (last != null && last.startsWith("ended ")) {
      exit.complete(exitOf(List.of(last.split(" ", -1))));
      return;
    }
    if (command != null) {
      List<ProcessHandle> descendants = command.descendants().toList();
      command.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
    String why =
        last == null
            ? Tools.PERL + " ended with status " + process.exitValue()
            : last.replaceFirst("^failed ", "").strip();
    pid.completeExceptionally(new IOException(why));
    exit.complete(new Running.Exit(128 + SIGKILL, null, Duration.ZERO, 0));
  }

  private ByteBuffer encodedPlan() {
    Launch.TerminalSize terminal = plan.terminal();
    List<String> fields = new ArrayList<>();
    fields.add(plan.keepsJobs() ? "1" : "0");
    fields.add(plan.directory());
    fields.add(plan.newSession() ? "1" : "0");
    fields.add(Integer.toString(terminal == null ? 0 : terminal.columns()));
    fields.add(Integer.toString(terminal == null ? 0 : terminal.rows()));
    fields.add(Integer.toString(plan.environment().size()));
    plan.environment().forEach((name, value) -> fields.addAll(List.of(name, value)));
    fields.addAll(plan.argv());
    byte[] bytes = PathText.encode(String.join("\0", fields));
    return ByteBuffer.allocate(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes).flip();
  }

  /** Reads {@code ended} or {@code jobs}, the wait status and the CPU milliseconds. */
  private Running.Exit exitOf(List<String> words) {
    int status = Integer.parseInt(words.get(1));
    int signal = status & 0x7f;
    int code = signal == 0 ? status >> 8 : 128 + signal;
    Limit limit = plan.fileSize() > 0 && code == 128 + SIGXFSZ ? Limit.FILE_SIZE : null;
    return new Running.Exit(code, limit, Duration.ofMillis(Long.parseLong(words.get(2))), 0);
  }

  /** Sends one line to the launcher, after those sent before. */
  synchronized void order(String line) {
    if (!exit.isDone()) {
      ordersSent = ordersSent.thenApplyAsync(control -> send(control, line), Background::run);
    }
  }

  private static SocketChannel send(SocketChannel control, String line) {
    try {
      write(control, US_ASCII.encode(line + "\n"));
    } catch (IOException ended) {
      LOG.debug("An order came too late for the launcher", ended);
    }
    return control;
  }

  private static void write(SocketChannel control, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      control.write(bytes);
    }
  }

  /** Returns the launcher's process, whose standard streams are the command's. */
  Process process() {
    return process;
  }

  long pid() {
    return pid.join();
  }

  /** Completes when the launcher has killed the tree and is gone. */
  CompletableFuture<Running.Exit> exit() {
    return exit;
  }

  /** Completes when the command has ended, if it leaves jobs that are kept. */
  CompletableFuture<Running.Exit> exitBeforeJobs() {
    return exitBeforeJobs;
  }
}
