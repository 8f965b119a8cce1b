package dev.fence.benchmarks;

import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Measures what confinement costs on Linux. The arguments are an empty folder on disk, the
 * checkout, and the groups to run: {@code launch}, {@code cold}, {@code files} and {@code maven}.
 */
final class Benchmark {
  private static final List<String> BACKENDS = List.of("bubblewrap", "landlock");
  private static final String BARE_BWRAP =
      "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent true";
  private static final String CHURN =
      "mkdir d && i=0 && while [ $i -lt 5000 ]; do echo x > d/$i; i=$((i + 1)); done && rm -r d";
  private static final Protection[] FILE_SUPERVISION = {
    Protection.PROTECTED_PATHS,
    Protection.VIOLATION_REPORTS,
    Protection.TEMP_FILES,
    Protection.FILE_METADATA
  };

  private final Path scratch;
  private final Path checkout;
  private final @Nullable SandboxRuntime peer;
  private final List<Sandbox> open = new ArrayList<>();

  private Benchmark(Path scratch, Path checkout) throws IOException {
    this.peer = SandboxRuntime.find().orElse(null);
    this.scratch = scratch;
    this.checkout = checkout;
  }

  public static void main(String[] args) throws Exception {
    Benchmark benchmark = new Benchmark(Path.of(args[0]), Path.of(args[1]));

    for (String group : List.of(args).subList(2, args.length)) {
      switch (group) {
        case "launch" -> benchmark.launch();
        case "cold" -> benchmark.cold();
        case "files" -> benchmark.files();
        case "maven" -> benchmark.maven();
        default -> throw new IllegalArgumentException("There is no group " + group);
      }
    }
    benchmark.open.forEach(Sandbox::close);
    if (benchmark.peer != null) {
      benchmark.peer.close();
    }
  }

  private void launch() throws Exception {
    Path empty = folder("empty");
    Path full = folder("full");
    for (int i = 0; i < 50_000; i++) {
      Files.createFile(Files.createDirectories(full.resolve("d" + i / 100)).resolve("f" + i));
    }
    InterleavedTimer race =
        new InterleavedTimer()
            .add("ProcessBuilder", plain(scratch, "true"))
            .add("bare bwrap", bareBwrap())
            .add(
                "build",
                () ->
                    Sandbox.builder().allowWrite(full).allowDomain("example.test").build().close());
    for (String backend : BACKENDS) {
      race.add(backend, confined(Sandbox.builder().backend(backend), "true"));
      race.add(
          backend + " in an empty one",
          confined(writable(backend, empty).denyRead("**/.env"), "true"));
      race.add(
          backend + " in a full one",
          confined(writable(backend, full).denyRead("**/.env"), "true"));
    }
    race.run(300, 300);
    race.print("warm launch of `true`, bubblewrap", "bubblewrap", "bare bwrap", "1.4");
    race.print("warm launch of `true`, landlock", "landlock", "ProcessBuilder", "2.5");
    for (String backend : BACKENDS) {
      race.print(
          "launch among 50,000 files, `**/.env` denied, " + backend,
          backend + " in a full one",
          backend + " in an empty one",
          "1.1");
    }
    race.print("`build()` and `close()`", "build", "bare bwrap", "1");
    if (peer != null) {
      new InterleavedTimer()
          .add(SandboxRuntime.NAME, peer.warmLaunch(empty))
          .add("bare bwrap", bareBwrap())
          .run(20, 100)
          .print(
              "warm launch of `true`, " + SandboxRuntime.NAME,
              SandboxRuntime.NAME,
              "bare bwrap",
              "");
    }
  }

  private void cold() throws Exception {
    InterleavedTimer race =
        new InterleavedTimer()
            .add("fence", plain(scratch, checkout.resolve("fence").toString(), "--", "true"))
            .add("bare bwrap", bareBwrap());
    if (peer == null) {
      race.run(2, 15)
          .print("cold `fence -- true`", "fence", "bare bwrap", "none without sandbox-runtime");
      return;
    }
    race.add(
        SandboxRuntime.NAME, plain(scratch, peer.wrap(List.of("true")).toArray(String[]::new)));
    race.run(2, 15).print("cold `fence -- true`", "fence", SandboxRuntime.NAME, "0.7");
  }

  private void files() throws Exception {
    Path work = folder("churn");
    InterleavedTimer race = new InterleavedTimer().add("plain", plain(work, "sh", "-c", CHURN));
    for (String backend : BACKENDS) {
      race.add(backend, confined(writable(backend, work), "sh", "-c", CHURN));
      race.add(
          backend + " waived",
          confined(writable(backend, work).waive(FILE_SUPERVISION), "sh", "-c", CHURN));
    }
    race.run(3, 21);
    for (String backend : BACKENDS) {
      race.print("create and delete 5,000 files, " + backend, backend, "plain", "2.5");
      race.print(
          "the same with supervision waived, " + backend, backend + " waived", "plain", "1.1");
    }
  }

  /** Builds a copy of this project's API module, offline. */
  private void maven() throws Exception {
    Path work = folder("maven");
    plain(scratch, "git", "clone", "-q", checkout.toString(), work.toString()).run();
    String[] build = "mvn -o -q -B -Dquick -DskipTests -pl fence-api clean package".split(" ", -1);
    InterleavedTimer race =
        new InterleavedTimer().add("plain", plain(work, build)).add("again", plain(work, build));
    for (String backend : BACKENDS) {
      race.add(backend, confined(writable(backend, work), build));
    }
    race.run(1, 15);
    BACKENDS.forEach(backend -> race.print("a Maven build, " + backend, backend, "plain", "1.05"));
    race.print("the same unconfined, to show the noise", "again", "plain", "");
  }

  private InterleavedTimer.Work bareBwrap() {
    return plain(scratch, BARE_BWRAP.split(" ", -1));
  }

  private Path folder(String name) throws IOException {
    return Files.createDirectory(scratch.resolve(name));
  }

  private static Sandbox.Builder writable(String backend, Path folder) {
    return Sandbox.builder().backend(backend).workingDirectory(folder).allowWrite(folder);
  }

  private InterleavedTimer.Work confined(Sandbox.Builder builder, String... argv) {
    Sandbox sandbox = builder.build();
    open.add(sandbox);
    return () -> {
      Result result = sandbox.run(argv);
      if (result.exitCode() != 0) {
        throw new IllegalStateException(result + "\n" + result.stdout() + result.stderr());
      }
    };
  }

  private static InterleavedTimer.Work plain(Path directory, String... argv) {
    return () -> Programs.unconfined(directory, List.of(argv));
  }
}
