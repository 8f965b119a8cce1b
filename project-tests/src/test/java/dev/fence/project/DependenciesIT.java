package dev.fence.project;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Holds the direction of dependencies between packages. */
class DependenciesIT {
  private static final String ROOT = "dev.fence";

  /** Each package below the root, and those that it may use. All may use the root's public API. */
  private static final Map<String, String> MAY_USE =
      Map.ofEntries(
          entry("", "config policy spi"),
          entry("policy", "policy.command"),
          entry("policy.command", "policy"),
          entry("config", "policy"),
          entry("spi", "policy"),
          entry("net", "policy spi"),
          entry("proxy", "net policy spi"),
          entry("linux.kernel", "policy spi"),
          entry("linux.dns", "policy spi"),
          entry("linux.plan", "policy spi linux.kernel"),
          entry("linux.relay", "policy spi net linux.kernel"),
          entry("linux.supervisor", "policy spi linux.kernel linux.plan linux.dns linux.relay"),
          entry("linux.limits", "policy spi linux.kernel linux.supervisor"),
          entry("linux", "policy spi linux.kernel linux.plan linux.supervisor linux.limits"),
          entry("macos", "policy spi net"),
          entry("cli", ""),
          entry("testkit.wire", ""),
          entry("testkit.fork", "testkit.wire"),
          entry("testkit.run", "testkit testkit.wire testkit.fork"),
          entry("testkit.engine", "testkit testkit.wire testkit.fork testkit.run"),
          entry("testkit", "testkit.fork testkit.engine"),
          entry("testkit.conformance", "proxy"));

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void everyPackageHasItsPlace() {
    assertThat(PRODUCT.stream().map(DependenciesIT::packageOf).distinct())
        .containsExactlyInAnyOrderElementsOf(MAY_USE.keySet());
  }

  @Test
  void packagesUseOnlyWhatLiesBelowThem() {
    List<String> strays = new ArrayList<>();
    for (JavaClass origin : PRODUCT) {
      String from = packageOf(origin);
      List<String> allowed = List.of((from + " " + MAY_USE.get(from)).split(" "));
      for (Dependency use : origin.getDirectDependenciesFromSelf()) {
        JavaClass target = use.getTargetClass();
        if (target.getPackageName().startsWith(ROOT + ".")
            && !allowed.contains(packageOf(target))) {
          strays.add(use.getDescription());
        }
      }
    }
    assertThat(strays).isEmpty();
  }

  @Test
  void nothingBelowTheApiStartsASandbox() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.fence.policy..",
            "dev.fence.config",
            "dev.fence.spi",
            "dev.fence.net",
            "dev.fence.linux..",
            "dev.fence.macos")
        .should()
        .dependOnClassesThat()
        .haveNameMatching("dev\\.fence\\.(Sandbox|SandboxedProcess)(\\$.*)?")
        .check(PRODUCT);
  }

  @Test
  void eachLibraryStaysInItsPackages() {
    confine("io.netty..", "dev.fence.net", "dev.fence.linux.relay");
    confine("com.fasterxml..", "dev.fence.config", "dev.fence.macos");
    confine("com.sun.jna..", "dev.fence.linux.kernel");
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
    return type.getPackageName().replaceFirst("^dev\\.fence\\.?", "");
  }
}
