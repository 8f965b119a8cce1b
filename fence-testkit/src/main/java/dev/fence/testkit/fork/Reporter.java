package dev.fence.testkit.fork;

import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import dev.fence.testkit.wire.Sources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.reporting.FileEntry;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Passes Jupiter's events to the outer JVM. At each start and end it waits for an answer, so that
 * the violations between two of them can be laid to the test that was running.
 */
final class Reporter implements TestExecutionListener {
  private static final int MAX_FILE_BYTES = Message.MAX_LENGTH - (1 << 20);

  private final Parent parent;
  private final Runnable afterClass;

  /** Takes what to do once a top-level class has ended or was skipped. */
  Reporter(Parent parent, Runnable afterClass) {
    this.parent = parent;
    this.afterClass = afterClass;
  }

  @Override
  public void dynamicTestRegistered(TestIdentifier test) {
    parent.tell(
        Message.of(Topic.REGISTERED)
            .text(test.getParentId().orElseThrow())
            .text(test.getUniqueId())
            .text(test.getDisplayName())
            .text(test.getLegacyReportingName())
            .flag(test.isTest())
            .texts(test.getTags().stream().map(TestTag::getName).toList())
            .texts(Sources.describe(test.getSource().orElse(null))));
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    parent.tell(about(test, Topic.SKIPPED).text(String.valueOf(reason)));
    ended(test);
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (!isEngine(test)) {
      var unused = parent.ask(about(test, Topic.STARTED));
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    Throwable failure = result.getThrowable().orElse(null);
    if (!isEngine(test)) {
      Message.Builder message = about(test, Topic.FINISHED).text(result.getStatus().name());
      var unused = parent.ask(Failures.write(message, failure));
      ended(test);
    } else if (failure != null) {
      parent.tell(Failures.write(Message.of(Topic.BROKEN), failure));
    }
  }

  @Override
  public void reportingEntryPublished(TestIdentifier test, ReportEntry entry) {
    if (!isEngine(test)) {
      parent.tell(about(test, Topic.ENTRY).pairs(entry.getKeyValuePairs()));
    }
  }

  /** Sends content, since a path that the outer JVM opened could be swapped for a symlink. */
  @Override
  public void fileEntryPublished(TestIdentifier test, FileEntry entry) {
    if (isEngine(test)) {
      return;
    }
    Path published = entry.getPath().toAbsolutePath();
    try (Stream<Path> tree = Files.walk(published)) {
      for (Path file : tree.filter(Files::isRegularFile).toList()) {
        if (Files.size(file) > MAX_FILE_BYTES) {
          throw new IOException(file + " has more than " + MAX_FILE_BYTES + " bytes");
        }
        parent.tell(
            about(test, Topic.FILE)
                .text(published.resolveSibling("").relativize(file).toString())
                .optionalText(entry.getMediaType().orElse(null))
                .bytes(Files.readAllBytes(file)));
      }
    } catch (IOException e) {
      IOException lost = new IOException("A published file could not leave the sandbox", e);
      parent.tell(Failures.write(Message.of(Topic.BROKEN), lost));
    }
  }

  private void ended(TestIdentifier test) {
    if (test.getUniqueIdObject().getSegments().size() == 2) {
      afterClass.run();
    }
  }

  private static Message.Builder about(TestIdentifier test, Topic topic) {
    return Message.of(topic).text(test.getUniqueId());
  }

  private static boolean isEngine(TestIdentifier test) {
    return test.getParentId().isEmpty();
  }
}
