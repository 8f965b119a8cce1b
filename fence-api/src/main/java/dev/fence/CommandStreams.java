package dev.fence;

import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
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
    out = new Outlet(running.stdout(), 1, invocation.parts().onStdoutLine);
    err = new Outlet(running.stderr(), 2, invocation.parts().onStderrLine);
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

  /** Who reads an output stream. */
  private enum Reader {
    UNDECIDED,
    CALLER,
    COPIER,
    RESULT
  }

  private interface Copying {
    void run() throws IOException;
  }

  /** One output stream of the command, counted against the output limit as it is read. */
  final class Outlet extends InputStream {
    private final InputStream source;
    private final int number;
    private final @Nullable LineSplitter lines;
    private final CapturedOutput kept =
        new CapturedOutput(invocation.parts().captureLimit, invocation.parts().tailLimit);
    private volatile boolean truncated;
    private Reader reader = Reader.UNDECIDED;
    private @Nullable Throwable failure;
    private boolean drained;
    private long passed;

    /** What a result has captured, for a caller who asks for the stream afterwards. */
    private final InputStream replay =
        new InputStream() {
          private @Nullable InputStream captured;

          private synchronized InputStream captured() throws IOException {
            if (captured == null) {
              try {
                running.exit().get();
                var unused = await();
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
              } catch (ExecutionException e) {
                throw new IOException(e.getCause());
              }
              captured = new ByteArrayInputStream(kept.toBytes());
            }
            return captured;
          }

          @Override
          public int read() throws IOException {
            return captured().read();
          }

          @Override
          public int read(byte[] buffer, int offset, int length) throws IOException {
            return captured().read(buffer, offset, length);
          }

          @Override
          public int available() throws IOException {
            return running.exit().isDone() ? captured().available() : 0;
          }
        };

    private Outlet(InputStream source, int number, @Nullable Consumer<String> onLine) {
      this.source = source;
      this.number = number;
      lines = onLine == null ? null : new LineSplitter(onLine);
    }

    private synchronized void connect(
        @Nullable OutputStream sink, Redirect redirect, FileDescriptor own) {
      boolean piped = redirect.equals(Redirect.PIPE);
      if (sink != null) {
        startCopying(() -> copyTo(sink));
      } else if (lines != null && invocation.parts().inheritIo) {
        startCopying(() -> copyTo(Redirect.INHERIT, own));
      } else if (piped && (invocation.capture() || lines != null)) {
        startCopying(() -> copyTo(kept));
      } else if (!piped && limited) {
        startCopying(() -> copyTo(redirect, own));
      } else if (!piped) {
        reader = Reader.CALLER;
      }
    }

    /** Captures a stream that nobody reads, which could otherwise fill up and stall the command. */
    synchronized void captureUnlessAskedFor() {
      if (reader == Reader.UNDECIDED) {
        startCopying(() -> copyTo(kept));
        reader = Reader.RESULT;
      }
    }

    private void startCopying(Copying copying) {
      reader = Reader.COPIER;
      Background.run(
          () -> {
            try (source) {
              copying.run();
            } catch (Throwable thrown) { // The sink is the caller's, and may throw anything.
              finish(thrown);
              running.kill();
            }
            finish(null);
          });
    }

    private synchronized void finish(@Nullable Throwable thrown) {
      failure = failure != null ? failure : thrown;
      drained = true;
      notifyAll();
    }

    private void copyTo(Redirect redirect, FileDescriptor own) throws IOException {
      try (OutputStream target = Invocation.open(redirect, own)) {
        copyTo(target);
      }
    }

    private void copyTo(OutputStream target) throws IOException {
      byte[] buffer = new byte[BUFFER_SIZE];
      for (int n = read(buffer); n >= 0; n = read(buffer)) {
        target.write(buffer, 0, n);
        target.flush();
        if (lines != null) {
          lines.add(buffer, n);
        }
        passedOn(n);
      }
      if (lines != null) {
        lines.finish();
      }
    }

    /** Returns the stream for the caller to read, which is empty if its content goes elsewhere. */
    synchronized InputStream forCaller() {
      if (reader == Reader.RESULT) {
        return replay;
      }
      if (reader == Reader.COPIER) {
        return InputStream.nullInputStream();
      }
      reader = Reader.CALLER;
      return limited ? this : source;
    }

    private synchronized void passedOn(int bytes) {
      passed += bytes;
      notifyAll();
    }

    /**
     * Waits until everything has been copied, and returns what was kept. While jobs keep the pipe
     * open, that is everything written so far.
     */
    synchronized Result.Output await() throws InterruptedException, ExecutionException {
      long target = running.jobsExit().isDone() ? Long.MAX_VALUE : running.written(number);
      while (reader != Reader.CALLER && !drained && passed < target) {
        wait();
      }
      if (failure != null) {
        throw new ExecutionException(failure);
      }
      return new Result.Output(kept.toBytes(), truncated || kept.truncated());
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
  }
}
