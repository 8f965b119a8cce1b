package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Stands for a command that the policy refused to start. It has ended, as in a shell, with 126. */
final class RefusedCommand implements Running {
  private final InputStream stdout;
  private final InputStream stderr;

  RefusedCommand(Violation violation, Launch.Stdio stdio) {
    byte[] line = ("fence: " + violation + "\n").getBytes(UTF_8);
    boolean merged = stdio.mergeError();
    boolean piped = (merged ? stdio.output() : stdio.error()).equals(ProcessBuilder.Redirect.PIPE);
    stdout = new ByteArrayInputStream(line, 0, piped && merged ? line.length : 0);
    stderr = new ByteArrayInputStream(line, 0, piped && !merged ? line.length : 0);
  }

  @Override
  public OutputStream stdin() {
    return OutputStream.nullOutputStream();
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public long pid() {
    return -1;
  }

  @Override
  public void signal(String name) {}

  @Override
  public void kill() {}

  @Override
  public CompletableFuture<Exit> exit() {
    return CompletableFuture.completedFuture(new Exit(126, null, Duration.ZERO, 0));
  }

  @Override
  public Map<Integer, InetSocketAddress> exposed() {
    return Map.of();
  }

  @Override
  public boolean isListening(int port) {
    return false;
  }

  @Override
  public void resize(Launch.TerminalSize size) {}
}
