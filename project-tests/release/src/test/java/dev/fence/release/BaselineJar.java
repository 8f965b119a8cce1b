package dev.fence.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Builds the public packages of a release from git. A Maven build would take many times longer. */
final class BaselineJar {
  private static final List<String> MODULES = List.of("fence-api", "fence-testkit");

  private BaselineJar() {}

  /** Returns a jar in the folder, with these packages compiled against these libraries. */
  static Path build(Release release, List<String> packages, List<Path> libraries, Path folder)
      throws IOException {
    requireInClone(release);
    List<Path> sources = new ArrayList<>();
    for (String module : MODULES) {
      sources.add(archive(release, module, folder));
    }
    Path classes = Files.createDirectory(folder.resolve("classes"));
    compile(sources, packages, libraries, classes);
    Path jar = folder.resolve("baseline.jar");
    int exitCode =
        java.util.spi.ToolProvider.findFirst("jar")
            .orElseThrow()
            .run(System.out, System.err, "cf", jar.toString(), "-C", classes.toString(), ".");
    assertThat(exitCode).as("the exit code of jar").isZero();
    return jar;
  }

  private static void requireInClone(Release release) throws IOException {
    ProgramRun lookup = ProgramRun.git("cat-file", "-e", release.commit() + "^{commit}");
    if (lookup.exitCode() != 0) {
      boolean shallow =
          ProgramRun.git("rev-parse", "--is-shallow-repository").output().startsWith("true");
      throw new AssertionError(
          "The API check builds release %s from git, but %s"
              .formatted(
                  release,
                  shallow
                      ? "this clone is shallow. Run: git fetch --unshallow"
                      : "git cannot find it. Use a full clone. " + lookup.output().strip()));
    }
  }

  /** Leaves out the module descriptor, so that the sources compile on the class path. */
  private static Path archive(Release release, String module, Path folder) throws IOException {
    Path zip = folder.resolve(module + ".zip");
    String tree = release.commit() + ":" + module + "/src/main/java";
    ProgramRun archive = ProgramRun.git("archive", "--output=" + zip, tree, "dev");
    assertThat(archive.exitCode()).as(archive.output()).isZero();
    return zip;
  }

  private static void compile(
      List<Path> sources, List<String> packages, List<Path> libraries, Path classes)
      throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
      files.setLocationFromPaths(StandardLocation.SOURCE_PATH, sources);
      files.setLocationFromPaths(StandardLocation.CLASS_PATH, libraries);
      files.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(classes));
      List<JavaFileObject> units = new ArrayList<>();
      for (String name : packages) {
        files
            .list(StandardLocation.SOURCE_PATH, name, Set.of(JavaFileObject.Kind.SOURCE), false)
            .forEach(units::add);
      }
      StringWriter messages = new StringWriter();
      List<String> options = List.of("--release", "17", "-proc:none", "-implicit:none");
      boolean compiled = compiler.getTask(messages, files, null, options, null, units).call();
      assertThat(compiled)
          .withFailMessage(
              "The release does not compile. If it needs a library that this build has dropped,"
                  + " add that to project-tests/release/pom.xml.%n%s",
              messages)
          .isTrue();
    }
  }
}
