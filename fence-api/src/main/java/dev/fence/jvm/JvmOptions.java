package dev.fence.jvm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides which of this JVM's options and system properties a child JVM gets. */
public final class JvmOptions {
  /**
   * The options of every confined JVM. Its perf data and, by default, its crash report would go
   * where it may not write.
   */
  public static final List<String> CONFINED =
      List.of("-XX:-UsePerfData", "-XX:ErrorFile=/tmp/hs_err_pid%p.log");

  /** Tells a JVM how much memory there is, as a container would. */
  public static final String MAX_RAM = "-XX:MaxRAM=";

  /** With less, a JVM that is told of it refuses to start. */
  private static final long LEAST_RAM = 16 << 20;

  private static final Pattern MODULE_OPTION =
      Pattern.compile(
          "--((upgrade-)?module-path|patch-module|limit-modules|add-(modules|reads|opens|exports)"
              + "|enable-(preview|native-access))(=.*)?",
          Pattern.DOTALL);

  /** These listen on a port, talk to an IDE or write files, all of which belong to this JVM. */
  private static final Pattern OWN_OPTION =
      Pattern.compile(
          "-agentlib:jdwp.*|-Xrunjdwp.*|-Xdebug|-javaagent:.*(idea_rt|debugger-agent)\\.jar.*"
              + "|-Xloggc:.*|-Xlog:[^:]*:(?!stdout|stderr|:).+|-XX:(StartFlightRecording"
              + "|ArchiveClassesAtExit|AOTCacheOutput|\\+AutoCreateSharedArchive|Flags=).*"
              + "|exit|abort|vfprintf",
          Pattern.DOTALL);

  private static final Pattern OWN_PROPERTY =
      Pattern.compile(
          "java\\.class\\.path|java\\.io\\.tmpdir|sun\\.java\\.(command|launcher.*)|jdk\\.module\\..*"
              + "|com\\.sun\\.management\\.jmxremote.*|jna\\.loaded|jnidispatch\\.path");

  private static final Pattern PROPERTY = Pattern.compile("-D([^=]*).*", Pattern.DOTALL);

  private static final Pattern FILES =
      Pattern.compile(
          "(?:-javaagent:|-agentpath:)([^=]+)(?:=.*)?|(?:--module-path=|--upgrade-module-path="
              + "|--patch-module=[^=]+=|-Xbootclasspath/a:|-XX:SharedArchiveFile=|-XX:AOTCache=)(.+)",
          Pattern.DOTALL);

  private JvmOptions() {}

  /** Returns those of this JVM's options that a fork inherits. */
  public static List<String> inherited(List<String> own) {
    List<String> options = new ArrayList<>();
    for (String option : own) {
      Matcher property = PROPERTY.matcher(option);
      if (option.startsWith("-Djdk.module.main=")) {
        options.add("--add-modules=" + option.substring(option.indexOf('=') + 1));
      } else if (!OWN_OPTION.matcher(option).matches()
          && !(property.matches() && OWN_PROPERTY.matcher(property.group(1)).matches())) {
        options.add(option);
      }
    }
    return options;
  }

  /** Returns those of this JVM's options that decide which classes it can load and reach. */
  static List<String> aboutModules(List<String> own) {
    return inherited(own).stream().filter(MODULE_OPTION.asMatchPredicate()).toList();
  }

  /** Returns the options that size a JVM for a memory limit, which is 0 if there is none. */
  public static List<String> forMemory(long bytes) {
    return bytes < LEAST_RAM ? List.of() : List.of(MAX_RAM + bytes);
  }

  /** Returns the options of a pool's JVM, which must reach the functions of its users' modules. */
  public static List<String> forCalls() {
    List<String> options = new ArrayList<>(List.of("-XX:+UseSerialGC"));
    Module own = JvmOptions.class.getModule();
    for (Module user : own.isNamed() ? ModuleLayer.boot().modules() : Set.<Module>of()) {
      if (user.canRead(own)
          && !user.getDescriptor().isAutomatic()
          && !user.getName().matches("dev\\.fence(\\.(linux|macos|http|cli|testkit))?")) {
        for (String name : user.getPackages()) {
          options.add("--add-opens=" + user.getName() + "/" + name + "=" + own.getName());
        }
      }
    }
    return options;
  }

  /** Returns the settings that a fork inherits: not this JVM's own, nor those that options set. */
  public static Map<String, String> inherited(Map<String, String> settings, List<String> jvmArgs) {
    Map<String, String> kept = new TreeMap<>(settings);
    kept.keySet().removeIf(name -> OWN_PROPERTY.matcher(name).matches());
    for (String option : jvmArgs) {
      Matcher property = PROPERTY.matcher(option);
      if (property.matches()) {
        kept.remove(property.group(1));
      }
    }
    return kept;
  }

  /**
   * Returns the variables to keep from a fork. Their options are among the inherited ones already,
   * which does no harm, except that an agent would be loaded twice.
   */
  public static List<String> variablesWithAgents(Map<String, String> environment) {
    return Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
        .filter(name -> environment.getOrDefault(name, "").matches("(?s).*-((java)?agent|Xrun).*"))
        .toList();
  }

  /** Returns the files that the JVM must read because of these options. */
  static List<Path> files(List<String> options) {
    List<Path> files = new ArrayList<>();
    for (String option : options) {
      Matcher named = FILES.matcher(option);
      if (named.matches()) {
        files.addAll(ClassPath.split(named.group(1) != null ? named.group(1) : named.group(2)));
      }
    }
    return files;
  }

  /** Returns the option with the paths of its files replaced. */
  public static String withFiles(String option, UnaryOperator<Path> replacement) {
    Matcher named = FILES.matcher(option);
    if (!named.matches()) {
      return option;
    }
    int group = named.group(1) != null ? 1 : 2;
    return option.substring(0, named.start(group))
        + ClassPath.join(ClassPath.split(named.group(group)).stream().map(replacement))
        + option.substring(named.end(group));
  }

  /** Returns the text of an argument file, which has no limit of length as a command line has. */
  static String argumentFile(List<String> options) {
    StringBuilder text = new StringBuilder();
    for (String option : options) {
      String escaped =
          option
              .replace("\\", "\\\\")
              .replace("\"", "\\\"")
              .replace("\n", "\\n")
              .replace("\r", "\\r");
      text.append('"').append(escaped).append("\"\n");
    }
    return text.toString();
  }
}
