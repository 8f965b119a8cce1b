package dev.fence.testkit.engine;

import static java.util.Objects.requireNonNull;

import dev.fence.Violation;
import dev.fence.testkit.run.Fork;
import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Sources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import org.junit.platform.engine.ExecutionRequest;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.reporting.FileEntry;
import org.junit.platform.engine.reporting.ReportEntry;

/** Reads the events of one fork. */
final class Events implements Fork.Listener {
  private final Progress progress;
  private final ExecutionRequest request;
  private final boolean failOnViolation;

  Events(Progress progress, ExecutionRequest request, boolean failOnViolation) {
    this.progress = progress;
    this.request = request;
    this.failOnViolation = failOnViolation;
  }

  @Override
  public void refused(Violation violation) {
    progress.blame(violation, failOnViolation);
  }

  /** Notes that the fork has run other classes before. */
  void followsOtherClasses() {
    progress.followsOtherClasses();
  }

  @Override
  public void happened(Message event) {
    switch (event.topic()) {
      case REGISTERED ->
          progress.register(event.text(), UniqueId.parse(event.text()), looks(event));
      case STARTED -> progress.start(event.text());
      case SKIPPED -> progress.skip(event.text(), event.text());
      case FINISHED -> progress.finish(event.text(), result(event));
      case ENTRY ->
          request
              .getEngineExecutionListener()
              .reportingEntryPublished(
                  progress.shown(event.text()), ReportEntry.from(event.pairs()));
      case FILE -> publishFile(progress.shown(event.text()), event);
      case BROKEN -> progress.broke(requireNonNull(Failures.read(event)));
      default -> throw new IllegalArgumentException(event.topic() + " is not an event");
    }
  }

  private static MirroredDescriptor.Looks looks(Message event) {
    String displayName = event.text();
    String legacyName = event.text();
    boolean test = event.flag();
    Set<TestTag> tags = new LinkedHashSet<>();
    event.texts().forEach(tag -> tags.add(TestTag.create(tag)));
    return new MirroredDescriptor.Looks(
        displayName,
        legacyName,
        test ? TestDescriptor.Type.TEST : TestDescriptor.Type.CONTAINER,
        tags,
        Sources.rebuild(event.texts()),
        false);
  }

  private static TestExecutionResult result(Message event) {
    return switch (TestExecutionResult.Status.valueOf(event.text())) {
      case SUCCESSFUL -> TestExecutionResult.successful();
      case ABORTED -> TestExecutionResult.aborted(Failures.read(event));
      case FAILED -> TestExecutionResult.failed(Failures.read(event));
    };
  }

  private void publishFile(MirroredDescriptor test, Message event) {
    Path name = Path.of(event.text());
    if (name.isAbsolute() || name.normalize().startsWith("..")) {
      throw new IllegalArgumentException("a published file leaves its folder");
    }
    String mediaType = event.optionalText();
    try {
      Path file = outputFolder(test).resolve(name.normalize());
      Files.createDirectories(requireNonNull(file.getParent()));
      Files.write(file, event.bytes());
      request
          .getEngineExecutionListener()
          .fileEntryPublished(test, FileEntry.from(file, mediaType));
    } catch (IOException e) {
      progress.broke(new UncheckedIOException("A published file could not be saved", e));
    }
  }

  /** JUnit 5.14 renamed the method by which 5.12 and 5.13 give this. */
  private Path outputFolder(MirroredDescriptor test) throws IOException {
    try {
      Method getter = ExecutionRequest.class.getMethod("getOutputDirectoryProvider");
      Method create =
          getter.getReturnType().getMethod("createOutputDirectory", TestDescriptor.class);
      return (Path) create.invoke(getter.invoke(request), test);
    } catch (NoSuchMethodException removed) {
      return request.getOutputDirectoryCreator().createOutputDirectory(test);
    } catch (ReflectiveOperationException e) {
      throw new IOException(e);
    }
  }
}
