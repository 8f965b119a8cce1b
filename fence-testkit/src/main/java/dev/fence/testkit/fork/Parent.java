package dev.fence.testkit.fork;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.jvm.FrameChannel;
import dev.fence.testkit.wire.Message;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;

/** The outer JVM, as the fork sees it. Thread-safe. */
final class Parent {
  private static final int OUTPUT_CHUNK = 1 << 16;
  private static final int EXIT_ORPHANED = 70;

  private final FrameChannel link;

  Parent(Path socket) throws IOException {
    link = FrameChannel.connect(socket);
  }

  synchronized void tell(Message.Builder message) {
    try {
      message.sendTo(link);
    } catch (IOException e) {
      throw halt(e);
    }
  }

  synchronized Message ask(Message.Builder message) {
    tell(message);
    return listen();
  }

  synchronized Message listen() {
    try {
      return Message.receive(link);
    } catch (IOException e) {
      throw halt(e);
    }
  }

  /** JUnit would log an exception of its listener and run on, with no one to hear the results. */
  private static AssertionError halt(IOException cause) {
    Runtime.getRuntime().halt(EXIT_ORPHANED);
    return new AssertionError(cause);
  }

  /** Returns a stream whose bytes travel in order with the events, and so reach the right test. */
  PrintStream stream(Message.Topic topic) {
    OutputStream sender =
        new OutputStream() {
          @Override
          public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            int end = offset + length;
            for (int from = offset; from < end; from += OUTPUT_CHUNK) {
              int to = Math.min(end, from + OUTPUT_CHUNK);
              tell(Message.of(topic).bytes(Arrays.copyOfRange(bytes, from, to)));
            }
          }
        };
    return new PrintStream(sender, true, UTF_8);
  }
}
