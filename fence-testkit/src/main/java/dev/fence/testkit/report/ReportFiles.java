package dev.fence.testkit.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence.config.json.RecordWriter;
import dev.fence.config.json.ValueCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes the report. One build may run several JVMs and plans, so each adds to what is there. */
final class ReportFiles {
  private ReportFiles() {}

  /** Adds entries, which replace those of the same tests, and returns the page. */
  static synchronized Path add(Path folder, List<SuiteReport.Entry> entries) throws IOException {
    Files.createDirectories(folder);
    Path page = folder.resolve("index.html");
    try (FileChannel json =
            FileChannel.open(folder.resolve("report.json"), CREATE, READ, WRITE, NOFOLLOW_LINKS);
        FileLock turn = json.lock();
        FileChannel html = FileChannel.open(page, CREATE, WRITE, NOFOLLOW_LINKS)) {
      Map<String, SuiteReport.Entry> byId = new LinkedHashMap<>();
      Stream.concat(ofThisBuild(json).stream(), entries.stream())
          .forEach(entry -> byId.put(entry.id(), entry));
      SuiteReport report =
          SuiteReport.of(
              byId.values().stream()
                  .sorted(Comparator.comparing(SuiteReport.Entry::className))
                  .toList());
      replace(json, RecordWriter.write(report));
      replace(html, ReportPage.of(report));
    }
    return page;
  }

  private static List<SuiteReport.Entry> ofThisBuild(FileChannel json) throws IOException {
    byte[] content = Channels.newInputStream(json).readAllBytes();
    try {
      SuiteReport earlier = Objects.requireNonNull(ValueCodec.read(content, SuiteReport.class));
      long since = buildStart().toEpochMilli();
      return earlier.tests().stream().filter(entry -> entry.time() >= since).toList();
    } catch (IOException | RuntimeException noReport) {
      return List.of();
    }
  }

  /** Surefire starts its JVMs through a shell, and Gradle directly. */
  private static Instant buildStart() {
    ProcessHandle own = ProcessHandle.current();
    boolean worker =
        System.getProperty("org.gradle.test.worker") != null
            || System.getProperty("surefire.real.class.path") != null
            || System.getProperty("sun.java.command", "").contains("surefire");
    Optional<ProcessHandle> build =
        Stream.of(own.parent(), own.parent().flatMap(ProcessHandle::parent))
            .flatMap(Optional::stream)
            .filter(process -> worker && process.info().command().orElse("").endsWith("/java"))
            .findFirst();
    return build.orElse(own).info().startInstant().orElse(Instant.EPOCH);
  }

  private static void replace(FileChannel file, String text) throws IOException {
    file.truncate(0).position(0);
    for (ByteBuffer bytes = UTF_8.encode(text); bytes.hasRemaining(); ) {
      file.write(bytes);
    }
  }
}
