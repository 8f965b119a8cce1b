package dev.fence.testkit.config;

import dev.fence.Protection;
import dev.fence.SandboxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kit's configuration parameters, as {@code junit-platform.properties} gives them. */
public final class Configuration {
  private static final String PREFIX = "dev.fence.testkit.";

  /** Sandboxes every test under this policy. */
  public static final String POLICY = PREFIX + "policy";

  /** The classes that {@link #POLICY} leaves alone. */
  public static final String UNCONFINED = PREFIX + "unconfined";

  private static final String FAIL_ON_VIOLATION = PREFIX + "failOnViolation";
  public static final String SKIP_IF_UNSUPPORTED = PREFIX + "skipIfUnsupported";

  /** Whether classes with equal rules share a fork. */
  public static final String FORKS = PREFIX + "forks";

  /** The protections that forks do without. */
  public static final String WAIVE = PREFIX + "waive";

  /** Whether tests are only watched. */
  public static final String AUDIT = PREFIX + "audit";

  private static final String REPORT = PREFIX + "report";
  private static final List<String> KEYS =
      List.of(
          POLICY, UNCONFINED, FAIL_ON_VIOLATION, SKIP_IF_UNSUPPORTED, FORKS, WAIVE, REPORT, AUDIT);

  private final Function<String, Optional<String>> parameters;

  /** Reads parameters with this function. */
  public Configuration(Function<String, Optional<String>> parameters) {
    this.parameters = parameters;
  }

  /** Refuses a misspelt key, which would otherwise leave a suite unconfined without a word. */
  public void validate(Set<String> keys) {
    for (String key : keys) {
      if (key.startsWith(PREFIX) && !KEYS.contains(key)) {
        throw invalid("Unknown configuration parameter " + key + ". Use one of " + KEYS + ".");
      }
    }
    if (get(POLICY).filter(String::isEmpty).isPresent()) {
      throw invalid(POLICY + " is empty. Name default, a template, a file or a resource.");
    }
    List.of(FAIL_ON_VIOLATION, SKIP_IF_UNSUPPORTED).forEach(key -> flag(key, false));
    var unused = List.of(audits(), sharesForks(), waived(), reportFolder());
  }

  /** Returns whether classes with equal rules share a fork. */
  public boolean sharesForks() {
    String value = get(FORKS).orElse("per-class");
    if (!value.equalsIgnoreCase("shared") && !value.equalsIgnoreCase("per-class")) {
      throw invalid("Invalid " + FORKS + " \"" + value + "\": give per-class or shared.");
    }
    return value.equalsIgnoreCase("shared");
  }

  /** Returns the protections that forks do without. */
  public Set<Protection> waived() {
    Set<Protection> waived = EnumSet.noneOf(Protection.class);
    for (String name : get(WAIVE).orElse("").split("[,\\s]", -1)) {
      try {
        if (!name.isEmpty()) {
          waived.add(Protection.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')));
        }
      } catch (IllegalArgumentException e) {
        throw invalid(
            "Invalid %s \"%s\": use any of %s."
                .formatted(WAIVE, name, List.of(Protection.values())));
      }
    }
    return waived;
  }

  /** Returns the folder that gets the report, if one is wanted. */
  public Optional<Path> reportFolder() {
    Optional<Path> folder =
        get(REPORT)
            .map(
                name ->
                    name.startsWith("~/")
                        ? System.getProperty("user.home") + name.substring(1)
                        : name)
            .map(Path::of);
    if (get(REPORT).filter(name -> name.matches("(?i)|true|false")).isPresent()
        || folder.filter(path -> Files.exists(path) && !Files.isDirectory(path)).isPresent()) {
      throw invalid(
          "Invalid %s \"%s\": give a folder, such as target/fence."
              .formatted(REPORT, get(REPORT).orElse("")));
    }
    return folder.map(Path::toAbsolutePath);
  }

  /** Returns whether there is a policy for the whole suite. */
  public boolean hasSuitePolicy() {
    return get(POLICY).isPresent();
  }

  /** Returns whether the suite's policy covers the tests of this top-level class. */
  public boolean covers(String className) {
    return hasSuitePolicy()
        && get(UNCONFINED).stream()
            .flatMap(list -> Stream.of(list.split(",", -1)))
            .map(pattern -> Pattern.quote(pattern.strip()).replace("*", "\\E.*\\Q"))
            .noneMatch(className::matches);
  }

  /** Returns whether acts are let through and reported, so that nothing is confined. */
  public boolean audits() {
    return flag(AUDIT, false);
  }

  /** Returns whether violations may fail tests at all. */
  public boolean allowsFailing() {
    return flag(FAIL_ON_VIOLATION, true) && !audits();
  }

  /** Returns whether a host that cannot confine tests skips them, and does not fail them. */
  public boolean skipsIfUnsupported() {
    return flag(SKIP_IF_UNSUPPORTED, false);
  }

  private boolean flag(String key, boolean unset) {
    String value = get(key).orElse(Boolean.toString(unset));
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw invalid("Invalid " + key + " \"" + value + "\": give true or false.");
    }
    return Boolean.parseBoolean(value);
  }

  public Optional<String> get(String key) {
    return parameters.apply(key).map(String::strip);
  }

  private static SandboxException invalid(String message) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, message);
  }
}
