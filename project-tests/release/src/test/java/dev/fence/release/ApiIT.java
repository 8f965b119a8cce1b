package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Sandbox;
import dev.fence.testkit.Sandboxed;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiMethod;
import japicmp.output.OutputFilter;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Code that was written or compiled against a release works with this build. */
class ApiIT {
  private static final List<String> PUBLIC_PACKAGES =
      List.of("dev.fence", "dev.fence.proxy", "dev.fence.testkit");

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void publicPackagesStayBinaryAndSourceCompatible(Release release, @TempDir Path folder)
      throws Exception {
    List<Path> today = List.of(jarOf(Sandbox.class), jarOf(Sandboxed.class));
    List<Path> libraries = classPath().filter(entry -> !today.contains(entry)).toList();
    Path baseline = BaselineJar.build(release, PUBLIC_PACKAGES, libraries, folder);

    List<JApiClass> types = compare(baseline, today);
    types.forEach(ApiIT::allowNewAnnotationElementsWithDefaults);

    assertThat(types)
        .filteredOn(type -> type.getChangeStatus() != JApiChangeStatus.NEW)
        .extracting(type -> type.getFullyQualifiedName().replaceFirst("\\.[^.]+$", ""))
        .as("the packages that were compared")
        .hasSameElementsAs(PUBLIC_PACKAGES);
    List<JApiClass> broken =
        types.stream().filter(t -> !t.isBinaryCompatible() || !t.isSourceCompatible()).toList();
    assertThat(broken)
        .withFailMessage(() -> "Incompatible with " + release + ":\n" + describe(broken))
        .isEmpty();
  }

  private static List<JApiClass> compare(Path baseline, List<Path> today) {
    JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    classPath().forEach(entry -> options.getClassPathEntries().add(entry.toString()));
    for (String name : PUBLIC_PACKAGES) {
      options.getFilters().getIncludes().add(new JavadocLikePackageFilter(name, true));
    }
    List<JApiClass> types =
        new JarArchiveComparator(options).compare(archives(List.of(baseline)), archives(today));
    // The comparison counts package-private members too. Only this filter drops them.
    Options visible = Options.newDefault();
    visible.setAccessModifier(AccessModifier.PROTECTED);
    new OutputFilter(visible).filter(types);
    return types;
  }

  /** japicmp takes these for new abstract methods, but no use of the annotation has to change. */
  private static void allowNewAnnotationElementsWithDefaults(JApiClass type) {
    for (JApiMethod method : type.getMethods()) {
      if (method.getChangeStatus() == JApiChangeStatus.NEW
          && method.getNewMethod().orElseThrow().getAttribute("AnnotationDefault") != null) {
        method.getCompatibilityChanges().clear();
      }
    }
  }

  /** In this text, {@code !} marks a binary incompatibility and a fourth {@code *} a source one. */
  private static String describe(List<JApiClass> types) {
    Options options = Options.newDefault();
    options.setOutputOnlyModifications(true);
    String text = new StdoutOutputGenerator(options, new ArrayList<>(types)).generate();
    return text.substring(text.indexOf('\n') + 1);
  }

  private static List<JApiCmpArchive> archives(List<Path> jars) {
    return jars.stream().map(jar -> new JApiCmpArchive(jar.toFile(), "n.a.")).toList();
  }

  private static Stream<Path> classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator)).map(Path::of);
  }

  private static Path jarOf(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
