package dev.fence.testkit.wire;

import java.io.PrintWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.MultipleFailuresError;

/**
 * Reads the input as a fork's source and failure. A RuntimeException rejects it, which ends the
 * fork. Nothing else may be thrown, and a failure that is accepted can be printed.
 */
public final class ResultFuzzer {
  private ResultFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    Throwable failure;
    try {
      Message message = new Message(ByteBuffer.wrap(input));
      var unused = Sources.rebuild(message.texts());
      failure = Failures.read(message);
    } catch (RuntimeException rejected) {
      return;
    }
    if (failure != null) {
      failure.printStackTrace(new PrintWriter(Writer.nullWriter()));
    }
  }

  /** Writes well-formed inputs to start from into a folder. */
  public static void main(String[] args) throws Exception {
    Throwable own = new IllegalStateException("own", new StackOverflowError()) {};
    Throwable compared = new AssertionFailedError("differ", 1, "two");
    for (Throwable failure :
        List.of(own, compared, new MultipleFailuresError("both", List.of(own, compared)))) {
      Message.Builder message = Message.of(Message.Topic.BROKEN);
      message.texts(List.of("file", "a.txt", "line=1&column=2"));
      Path seed = Path.of(args[0], failure.getClass().getName());
      Files.write(seed, Failures.write(message, failure).toBytes());
    }
  }
}
