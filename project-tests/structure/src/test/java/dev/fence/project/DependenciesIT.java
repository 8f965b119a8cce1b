package dev.fence.project;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the code to the table of packages in docs/architecture.md. */
class DependenciesIT {
  private static final String ROOT = "dev.fence";

  /** The released types that the packages below the API need. */
  private static final Set<String> SHARED_API =
      Set.of(
          "SandboxException",
          "Violation",
          "Protection",
          "Enforcement",
          "Limit",
          "Connection",
          "HostPrompt");

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("dev/fence/conformance/"))
          .importPackages(ROOT);

  /** Each package, and the patterns of those that it may use. */
  private static final Map<String, List<String>> MAY_USE = new LinkedHashMap<>();

  @BeforeAll
  static void readTable() throws IOException {
    String page = Files.readString(Path.of("docs/architecture.md"));
    String section = page.substring(page.indexOf("## Packages")).split("\n## ", 2)[0];
    for (String row : section.lines().filter(line -> line.startsWith("| ")).skip(1).toList()) {
      String[] cells = row.replace("`", "").split("\\|", -1);
      MAY_USE.put(cells[2].strip(), List.of(cells[4].strip().split(" ")));
    }
  }

  @Test
  void theTableNamesEveryPackage() {
    assertThat(PRODUCT.stream().map(DependenciesIT::packageOf).distinct())
        .containsExactlyInAnyOrderElementsOf(MAY_USE.keySet());
  }

  @Test
  void packagesUseOnlyWhatTheirRowNames() {
    assertThat(
            PRODUCT.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith(ROOT))
                .filter(use -> !mayUse(packageOf(use.getOriginClass()), use.getTargetClass()))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  private static boolean mayUse(String from, JavaClass target) {
    String to = packageOf(target);
    if (to.equals(from)) {
      return true;
    }
    if (to.equals(ROOT)) {
      String outermost =
          target.getBaseComponentType().getName().substring(ROOT.length() + 1).split("\\$", 2)[0];
      return from.matches("cli.*|testkit.*") || SHARED_API.contains(outermost);
    }
    return MAY_USE.getOrDefault(from, List.of()).stream()
        .anyMatch(
            allowed ->
                allowed.endsWith(".*")
                    ? (to + ".").startsWith(allowed.replace("*", ""))
                    : to.equals(allowed));
  }

  @Test
  void packagesBelowTheApiFormNoCycle() {
    slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void eachLibraryStaysInItsPackages() {
    confine("io.netty..", "dev.fence.net..", "dev.fence.linux.relay", "dev.fence.http..");
    confine("org.bouncycastle..", "dev.fence.http.tls");
    confine(
        "com.fasterxml..",
        "dev.fence.http.har",
        "dev.fence.config..",
        "dev.fence.macos",
        "dev.fence.cli.hook");
    confine("org.yaml..", "dev.fence.cli.hook");
    confine("com.fasterxml.jackson.databind..", "dev.fence.http.har", "dev.fence.config.json");
    confine("org.slf4j..", "dev.fence.task", "dev.fence.cli");
    confine("com.sun.jna..", "dev.fence.linux.kernel", "dev.fence.macos.kernel");
    confine("com.github.difflib..", "dev.fence.journal");
    confine("picocli..", "dev.fence.cli");
    confine("org.junit..", "dev.fence.testkit..");
  }

  private static void confine(String library, String... packages) {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages)
        .should()
        .dependOnClassesThat(resideInAPackage(library))
        .check(PRODUCT);
  }

  private static String packageOf(JavaClass type) {
    return type.getPackageName().replaceFirst("^dev\\.fence\\.", "");
  }
}
