package dev.fence.spi;

import dev.fence.SandboxException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What the commands of one session share, as its backend holds it. Thread-safe. */
public interface OpenSession extends AutoCloseable {
  /**
   * Starts a command, whose file rules may differ from those that the session was opened with. The
   * processes that it leaves behind live on.
   *
   * @throws SandboxException if it did not start
   */
  Running start(Launch launch);

  /**
   * Returns the path by which this JVM reaches what commands see at an absolute path. The two
   * differ only in private temp space.
   */
  String reach(String path);

  /**
   * Starts to serve visitors, unless it has already, and returns the words to put before a command.
   *
   * @param starter starts a visitor's command, or throws a {@link SandboxException}
   */
  List<String> commandLinePrefix(Function<Visitor, Visitor.Started> starter);

  /** Returns, for each exposed port, the host address that leads to it. */
  Map<Integer, InetSocketAddress> exposed();

  /** Returns whether a process of the session listens on a TCP port now. */
  boolean isListening(int port);

  /** Kills every process, and returns once nothing of the session is left. */
  @Override
  void close();
}
