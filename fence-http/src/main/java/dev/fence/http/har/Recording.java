package dev.fence.http.har;

import dev.fence.SandboxException;
import dev.fence.http.body.Spool;
import dev.fence.http.secret.Secrets;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.ServerEnd;
import dev.fence.text.Text;
import io.netty.handler.codec.http.HttpRequest;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Collects exchanges, and replaces the HAR file with them in one step at the end. Thread-safe. */
public final class Recording implements AutoCloseable {
  private final Path folder;
  private final Path file;
  private final Set<String> keptHeaders;
  private final Secrets secrets;
  private final Spool spool = new Spool();
  private final Queue<RecordedExchange> exchanges = new ConcurrentLinkedQueue<>();
  private volatile @Nullable UncheckedIOException failure;

  /**
   * Starts a recording, and changes no file yet.
   *
   * @throws SandboxException if the file could not be written at the end
   */
  public Recording(Path target, Set<String> keptHeaders, Secrets secrets) {
    this.keptHeaders = keptHeaders;
    this.secrets = secrets;
    if (Files.exists(target, LinkOption.NOFOLLOW_LINKS)
        && !Files.isRegularFile(target, LinkOption.NOFOLLOW_LINKS)) {
      throw invalid(target, "it is a folder, a symlink or a device; name an ordinary file");
    }
    try {
      folder = Files.createDirectories(target.resolveSibling(".")).toRealPath();
    } catch (IOException unusable) {
      throw invalid(target, "its folder cannot be made: " + Text.printable(unusable.toString()));
    }
    if (!Files.isWritable(folder)) {
      throw invalid(target, "its folder is not writable; choose another");
    }
    file = folder.resolve(target.getFileName());
  }

  private static SandboxException invalid(Path target, String problem) {
    return Text.invalid("recording", target.toString(), problem);
  }

  /** Returns an origin that records what passes between the client and this one. */
  public Origin tap(Origin origin) {
    return new Origin() {
      @Override
      public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
        RecordedExchange exchange = new RecordedExchange(request, target.url(), spool);
        return origin
            .open(request, target)
            .thenApply(
                end -> {
                  exchanges.add(exchange);
                  return exchange.tap(end, full -> failure = full);
                });
      }

      @Override
      public void close() {
        origin.close();
      }
    };
  }

  /** Writes the file. A run that made no request, as when it failed early, keeps an earlier one. */
  public void save() {
    List<RecordedExchange> answered =
        exchanges.stream().filter(exchange -> exchange.status != null).toList();
    if (answered.isEmpty() && Files.exists(file)) {
      return;
    }
    // An interrupt is how many recordings end.
    boolean interrupted = Thread.interrupted();
    try {
      write(answered);
    } catch (IOException | UncheckedIOException cause) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          Text.printable(
              "Cannot save the recording " + file + ", and any earlier one is unchanged: " + cause),
          cause);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void write(List<RecordedExchange> answered) throws IOException {
    UncheckedIOException lost = failure;
    if (lost != null) {
      throw lost;
    }
    // A command that may write there must not turn this write towards another folder.
    if (!folder.toRealPath().equals(folder)) {
      throw new IOException("its folder has been replaced by a symlink");
    }
    Path part = Files.createFile(folder.resolve(".fence-" + UUID.randomUUID() + ".har"));
    try {
      try (FileOutputStream out = new FileOutputStream(part.toFile())) {
        new HarWriter(keptHeaders, secrets).write(answered, out);
        out.getFD().sync();
      }
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        Files.setPosixFilePermissions(part, Files.getPosixFilePermissions(file));
      }
      Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(part);
    }
  }

  @Override
  public void close() {
    exchanges.clear();
    spool.close();
  }
}
