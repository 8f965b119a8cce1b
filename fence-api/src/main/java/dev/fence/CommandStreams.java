package dev.fence;

import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Connects the standard streams of one command to what the caller asked for. */
final class CommandStreams {
  private static final Log LOG = Log.of(CommandStreams.class);
  private static final int BUFFER_SIZE = 16 << 10;

  private final Running running;
  private final Invocation invocation;
  private final AtomicLong outputLeft;
  private final boolean limited;
  private final Runnable onLimit;
  private volatile @Nullable Throwable inputFailure;
  final Outlet out;
  final Outlet err;

  CommandStreams(Running running, Invocation invocation, long outputLimit, Runnable onLimit) {
    this.running = running;
    this.invocation = invocation;
    this.outputLeft = new AtomicLong(outputLimit);
    this.limited = outputLimit > 0;
    this.onLimit = onLimit;
    out = new Outlet(running.stdout());
    err = new Outlet(running.stderr());
  }

  void start() {
    Command.Parts parts = invocation.parts();
    Supplier<InputStream> stdin = parts.stdin;
    if (stdin != null) {
      Background.run(() -> feed(stdin));
    } else if (invocation.capture() && parts.terminal == null) {
      Cleanup.quietly(running.stdin());
    }
    Launch.Stdio stdio = invocation.stdio();
    out.connect(parts.stdout, stdio.output(), FileDescriptor.out);
    err.connect(
        parts.stderr, stdio.mergeError() ? Redirect.PIPE : stdio.error(), FileDescriptor.err);
  }

  private void feed(Supplier<InputStream> supplier) {
    try (OutputStream stdin = running.stdin()) {
      InputStream source = supplier.get();
      byte[] buffer = new byte[BUFFER_SIZE];
      for (int n = readInput(source, buffer); n >= 0; n = readInput(source, buffer)) {
        stdin.write(buffer, 0, n);
        stdin.flush();
      }
    } catch (IOException stoppedReading) {
      LOG.debug("Standard input was not copied to its end", stoppedReading);
    }
  }

  /** If the source fails, the command is dead before it could take that for the input's end. */
  private int readInput(InputStream source, byte[] buffer) {
    try {
      return source.read(buffer);
    } catch (Throwable failure) {
      if (!running.exit().isDone()) {
        inputFailure = failure;
        running.kill();
        running.exit().join();
      }
      return -1;
    }
  }

  /** Throws if the stream that was given for input failed while the command ran. */
  void checkInput() {
    Throwable failure = inputFailure;
    if (failure != null) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The command's input could not be read, so it was killed: " + failure,
          failure);
    }
  }

  private static void copy(InputStream from, OutputStream to) throws IOException {
    byte[] buffer = new byte[BUFFER_SIZE];
    for (int n = from.read(buffer); n >= 0; n = from.read(buffer)) {
      to.write(buffer, 0, n);
      to.flush();
    }
  }

  /** One output stream of the command, counted against the output limit as it is read. */
  final class Outlet extends InputStream {
    private final InputStream source;
    private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
    private final CompletableFuture<Boolean> drained = new CompletableFuture<>();
    private volatile boolean truncated;
    private volatile boolean taken;

    private Outlet(InputStream source) {
      this.source = source;
    }

    private void connect(@Nullable OutputStream sink, Redirect redirect, FileDescriptor own) {
      boolean piped = redirect.equals(Redirect.PIPE);
      taken = sink != null || (piped ? invocation.capture() : limited);
      if (!taken) {
        drained.complete(true);
        return;
      }
      Background.run(
          () -> {
            try (source) {
              if (sink != null || piped) {
                copy(this, sink != null ? sink : new Capture());
              } else {
                try (OutputStream target = Invocation.open(redirect, own)) {
                  copy(this, target);
                }
              }
              drained.complete(true);
            } catch (Throwable failure) { // The sink is the caller's, and may throw anything.
              drained.completeExceptionally(failure);
              running.kill();
            }
          });
    }

    /** Returns the stream for the caller to read, which is empty if its content goes elsewhere. */
    InputStream forCaller() {
      if (taken) {
        return InputStream.nullInputStream();
      }
      return limited ? this : source;
    }

    /** Waits until everything has been copied, and returns what was kept. */
    Result.Output await() throws InterruptedException, ExecutionException {
      drained.get();
      return new Result.Output(kept.toByteArray(), truncated);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int n = source.read(buffer, offset, length);
      if (!limited || n <= 0) {
        return n;
      }
      long allowed = outputLeft.getAndAdd(-n);
      if (allowed >= n) {
        return n;
      }
      truncated = true;
      onLimit.run();
      return allowed > 0 ? (int) allowed : -1;
    }

    @Override
    public int available() throws IOException {
      return source.available();
    }

    @Override
    public void close() throws IOException {
      source.close();
    }

    private final class Capture extends OutputStream {
      @Override
      public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) {
        int room = invocation.parts().captureLimit - kept.size();
        kept.write(bytes, offset, Math.min(length, room));
        if (length > room) {
          truncated = true;
        }
      }
    }
  }
}
