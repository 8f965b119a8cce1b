package dev.fence.linux.supervisor;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Envelope;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Seccomp;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.supervisor.file.FileRequest;
import dev.fence.linux.supervisor.file.ResolvedPath;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection to the broker, as broker_ask.c speaks it. */
final class BrokerChannel {
  /** The answer that lets the broker perform a call. */
  static final long PERFORM = Long.MIN_VALUE + 4;

  /** The verdict that the broker may open the file, but with no right to write. */
  static final long OPEN_FOR_READING = Long.MIN_VALUE + 5;

  private static final int QUESTION_SIZE = 208;
  private static final int OPERATION_OFFSET = 80;
  private static final int PLACES_OFFSET = 96;
  private static final int PLACE_SIZE = 56;
  private static final int OUTCOME_SIZE = 48;
  private static final int MAX_MESSAGE = 48 << 10;
  private static final int F_GETOWN_EX = 16;
  private static final FileRequest.Operation[] OPERATIONS = FileRequest.Operation.values();
  private static final ResolvedPath.State[] STATES = ResolvedPath.State.values();

  /** What the broker sends. */
  sealed interface Message {}

  /** A worker has a channel of its own for its questions. The receiver owns it. */
  record NewChannel(int fd) implements Message {}

  /**
   * A call to judge or to answer.
   *
   * @param file a descriptor of the socket that the call names, which the receiver owns, or -1
   */
  record Question(Seccomp.Notification notification, FileRequest request, int file)
      implements Message {}

  private final int fd;

  /** Wraps a connection, which the caller goes on owning. */
  BrokerChannel(int fd) {
    this.fd = fd;
  }

  /** Waits for a message. Returns null at the end of the connection. */
  @Nullable Message receive() {
    try (Arena arena = Arena.open()) {
      long body = arena.buffer(MAX_MESSAGE);
      Envelope envelope = Envelope.receive(fd, arena, body, MAX_MESSAGE);
      if (envelope.size() <= 0) {
        return null;
      }
      // The kernel drops a descriptor that the receiver has no room for.
      int first = Errno.check(envelope.file(0) < 0 ? -Errno.EMFILE : envelope.file(0));
      if (envelope.size() < QUESTION_SIZE) {
        return new NewChannel(first);
      }
      // That file's owner is the calling thread, whose id the kernel translates for us.
      long owner = arena.struct(8);
      Sys.call(Syscall.FCNTL, first, F_GETOWN_EX, owner, 0);
      Sys.close(first);
      return new Question(
          new Seccomp.Notification(arena, body, arena.getInt(owner + 4)),
          request(arena, body),
          envelope.file(1));
    }
  }

  private static FileRequest request(Arena arena, long body) {
    List<ResolvedPath> places = new ArrayList<>();
    long text = body + QUESTION_SIZE;
    for (int i = 0; i < arena.getInt(body + OPERATION_OFFSET + 8); i++) {
      long place = body + PLACES_OFFSET + (long) i * PLACE_SIZE;
      int length = arena.getInt(place + 52);
      List<String> texts =
          List.of(PathText.decode(arena.getBytes(text, length - 1)).split("\0", -1));
      text += length;
      places.add(
          ResolvedPath.of(
              texts,
              STATES[arena.getInt(place + 40)],
              identity(arena, place),
              arena.getInt(place + 44),
              arena.getInt(place + 48)));
    }
    return new FileRequest(
        OPERATIONS[arena.getInt(body + OPERATION_OFFSET)],
        arena.getInt(body + OPERATION_OFFSET + 4),
        arena.getInt(body + OPERATION_OFFSET + 12),
        places);
  }

  private static Fs.Status identity(Arena arena, long at) {
    return new Fs.Status(
        arena.getInt(at + 32),
        arena.getInt(at + 36),
        arena.getLong(at),
        arena.getLong(at + 8),
        arena.getLong(at + 16),
        arena.getLong(at + 24),
        0,
        0);
  }

  /** Has the call ended with a result, or with a negated errno. */
  void answer(long result) {
    send(result, 0, -1);
  }

  /**
   * Has the call performed, and returns what is then at its last path, or null if it failed.
   *
   * @param socket the one to bind, or -1
   */
  Fs.@Nullable Status perform(int socket) {
    send(PERFORM, 1, socket);
    try (Arena arena = Arena.open()) {
      long outcome = arena.buffer(OUTCOME_SIZE);
      if (Sys.call(Syscall.READ, fd, outcome, OUTCOME_SIZE, 0) != OUTCOME_SIZE) {
        throw new Errno(Errno.ESRCH);
      }
      return arena.getLong(outcome) < 0 ? null : identity(arena, outcome + 8);
    }
  }

  private void send(long result, long outcomeWanted, int attached) {
    try (Arena arena = Arena.open()) {
      var unused = Envelope.send(fd, arena, arena.longs(result, outcomeWanted), 16, attached);
    }
  }
}
