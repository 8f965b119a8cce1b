package dev.fence.testkit.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Policy;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.config.json.JsonWriter;
import dev.fence.testkit.Sandboxed;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How tests are to be confined. Those of one class that have equal values share a fork. */
public record ForkSettings(
    Policy policy, List<String> jvmArgs, boolean failOnViolation, @Nullable Path replay) {
  private static final String RESOURCE = "classpath:";

  /** Returns the policy that a suite names: {@code default}, a template, a file or a resource. */
  public static Policy named(String name, Class<?> testClass) {
    if (name.equals("default")) {
      return Policy.defaults();
    }
    return name.matches("[\\w-]+") ? Policy.template(name) : load(name, testClass);
  }

  /** Returns this confinement with an annotation's rules added. */
  public ForkSettings with(Sandboxed rules, Class<?> testClass) {
    Sandbox.Builder builder = Sandbox.builder().policy(policy);
    if (!rules.template().isEmpty()) {
      builder.template(rules.template());
    }
    if (!rules.policy().isEmpty()) {
      builder.policy(load(rules.policy(), testClass));
    }
    builder
        .allowWrite(rules.allowWrite())
        .allowRead(rules.allowRead())
        .denyRead(rules.denyRead())
        .allowDomain(rules.allowDomain())
        .denyDomain(rules.denyDomain())
        .allowLocalPort(rules.allowLocalPort())
        .denyWrite(rules.denyWrite())
        .allowUnixSocket(rules.allowUnixSocket())
        .denyCommand(rules.denyCommand());
    if (rules.allowPty()) {
      builder.allowPty();
    }
    limit(builder, "timeout", "timeout", rules.timeout());
    limit(builder, "limitMemory", "memory", rules.limitMemory());
    limit(builder, "limitCpuTime", "cpuTime", rules.limitCpuTime());
    limit(builder, "limitFileSize", "fileSize", rules.limitFileSize());
    limit(builder, "limitDisk", "disk", rules.limitDisk());
    if (rules.limitProcesses() != 0) {
      builder.limitProcesses(rules.limitProcesses());
    }
    if (rules.limitCpus() != 0) {
      builder.limitCpus(rules.limitCpus());
    }
    List<String> options = new ArrayList<>(jvmArgs);
    for (String option : rules.jvmArgs()) {
      if (option.isBlank()) {
        throw invalid("Invalid jvmArgs: one of them is empty. Remove it.");
      }
      options.add(option);
    }
    return new ForkSettings(
        builder.toPolicy(),
        List.copyOf(options),
        rules.failOnViolation(),
        rules.replay().isEmpty() ? replay : recording(rules.replay(), testClass));
  }

  /** Attributes take times and sizes just as a policy file does, so its reader reads them. */
  private static void limit(Sandbox.Builder builder, String attribute, String key, String value) {
    try {
      if (!value.isEmpty()) {
        builder.policy(Policy.parse(JsonWriter.write(Map.of("limits", Map.of(key, value)))));
      }
    } catch (SandboxException e) {
      String problem = String.valueOf(e.getMessage()).replaceFirst("^[^:]*:\\d+: ", "");
      throw invalid("@Sandboxed(" + attribute + "): " + problem);
    }
  }

  /** Returns these settings, except that a violation fails no test. */
  public ForkSettings tolerant() {
    return new ForkSettings(policy, jvmArgs, false, replay);
  }

  /**
   * Returns whether the sandbox has its own value for a property, given by name or as an option.
   */
  boolean replaces(String property) {
    return replay != null && property.matches("(?s)(-D)?javax\\.net\\.ssl\\.trustStore.*");
  }

  /** Returns whether the policy hides anything. */
  boolean hidesFiles() {
    String json = policy.toJson();
    return json.contains("\"denyRead\"") || json.contains("DenyRead\"");
  }

  private static Policy load(String name, Class<?> testClass) {
    URL found = find("policy", name, testClass);
    try (InputStream content = found.openStream()) {
      // As a file it can extend its neighbours, and is protected from the tests.
      return found.getProtocol().equals("file")
          ? Policy.load(Path.of(found.toURI()))
          : Policy.parse(new String(content.readAllBytes(), UTF_8));
    } catch (IOException | URISyntaxException e) {
      throw invalid("Cannot read the policy " + found + ": " + e);
    }
  }

  private static Path recording(String name, Class<?> testClass) {
    URL found = find("replay", name, testClass);
    if (!found.getProtocol().equals("file")) {
      throw invalid("Invalid replay \"" + name + "\": it is inside a jar. Name a plain file.");
    }
    return Path.of(URI.create(found.toString()));
  }

  /** Looks for a file, then a resource beside the class, then one at the class path's root. */
  private static URL find(String attribute, String name, Class<?> testClass) {
    boolean onlyResource = name.startsWith(RESOURCE);
    String path = onlyResource ? name.substring(RESOURCE.length()) : name;
    Path file = Path.of(path.startsWith("~/") ? home() + path.substring(1) : path);
    if (!onlyResource && Files.exists(file)) {
      try {
        return file.toUri().toURL();
      } catch (MalformedURLException e) {
        throw new UncheckedIOException(e);
      }
    }
    URL resource = testClass.getResource(path);
    resource = resource != null ? resource : testClass.getResource("/" + path);
    if (resource == null) {
      throw invalid(
          "Invalid %s \"%s\": there is no %sresource of that name for %s. Correct the name."
              .formatted(
                  attribute,
                  name,
                  onlyResource ? "" : "file " + file.toAbsolutePath() + " and no ",
                  testClass.getName()));
    }
    return resource;
  }

  private static String home() {
    return System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
  }

  private static SandboxException invalid(String message) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, message);
  }
}
