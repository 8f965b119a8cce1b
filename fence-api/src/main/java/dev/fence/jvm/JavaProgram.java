package dev.fence.jvm;

import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A main class to run on this JVM's JDK.
 *
 * @param named the entries of the class path that the caller gave, as opposed to this JVM's own
 * @param essential the entries without which the main class cannot be loaded
 */
public record JavaProgram(
    List<String> options,
    List<Path> classPath,
    String mainClass,
    List<String> arguments,
    List<Path> named,
    List<Path> essential) {

  private static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));

  /** Linux takes 128 KiB in one argument, and macOS a megabyte in all. */
  private static final int LONGEST_COMMAND_LINE = 40_000;

  private static final Pattern CLASS_NAME =
      Pattern.compile("\\p{javaJavaIdentifierStart}[\\p{javaJavaIdentifierPart}.&&\\P{Cc}]*+");

  /** Returns the program for a class that this JVM has loaded. */
  public static JavaProgram of(Class<?> main, List<String> arguments) {
    List<Path> origin = ClassPath.originOf(main).stream().toList();
    if (Stream.concat(Stream.of(main.getMethods()), Stream.of(main.getDeclaredMethods()))
        .noneMatch(method -> method.getName().equals("main"))) {
      throw Text.invalid("main class", main.getName(), "give it a main method");
    }
    return new JavaProgram(
        moduleOptions(main), ClassPath.of(main), main.getName(), arguments, List.of(), origin);
  }

  /** Returns the program for a class in jars or folders that this JVM never loads. */
  public static JavaProgram of(List<Path> extra, String mainClass, List<String> arguments) {
    List<Path> named = checked(extra, mainClass);
    List<Path> classPath =
        Stream.concat(ClassPath.of(JavaProgram.class).stream(), named.stream()).distinct().toList();
    String file = ClassPath.fileOf(mainClass);
    if (ClassLoader.getSystemResource(file) == null
        && classPath.stream().noneMatch(entry -> ClassPath.holds(entry, file))) {
      throw Text.invalid(
          "main class", mainClass, "neither " + extra + " nor this JVM's class path has " + file);
    }
    return new JavaProgram(
        moduleOptions(JavaProgram.class), classPath, mainClass, arguments, named, named);
  }

  /** Returns the real paths of jars or folders in which a class is to be looked for. */
  public static List<Path> checked(List<Path> entries, String className) {
    if (!CLASS_NAME.matcher(className).matches()) {
      throw Text.invalid("class name", className, "give a name such as com.example.Main");
    }
    for (Path entry : entries) {
      if (!Files.isDirectory(entry) && !Files.isRegularFile(entry)) {
        throw Text.invalid("class path entry", entry.toString(), "there is no such jar or folder");
      }
    }
    return entries.stream().map(ClassPath::real).toList();
  }

  /** Properties, agents and sizes stay behind: they may hold secrets, and are meant for a host. */
  private static List<String> moduleOptions(Class<?> main) {
    List<String> options = new ArrayList<>(JvmOptions.CONFINED);
    JvmOptions.aboutModules(ManagementFactory.getRuntimeMXBean().getInputArguments())
        .forEach(option -> options.add(JvmOptions.withFiles(option, ClassPath::real)));
    if (ClassPath.isInBootLayer(main)) {
      options.add("--add-modules=" + main.getModule().getName());
    }
    return List.copyOf(options);
  }

  /** Returns this program with more options, which override the earlier ones. */
  public JavaProgram withOptions(List<String> more) {
    List<String> all = Stream.concat(options.stream(), more.stream()).toList();
    return new JavaProgram(all, classPath, mainClass, arguments, named, essential);
  }

  /** Returns this program with other arguments. */
  public JavaProgram withArguments(List<String> others) {
    return new JavaProgram(options, classPath, mainClass, List.copyOf(others), named, essential);
  }

  /** Returns the command line. */
  public List<String> argv() {
    return argv(allOptions());
  }

  private List<String> argv(List<String> jvmOptions) {
    List<String> argv = new ArrayList<>(List.of(JAVA_HOME.resolve("bin/java").toString()));
    argv.addAll(jvmOptions);
    argv.add(mainClass);
    argv.addAll(arguments);
    return argv;
  }

  private List<String> allOptions() {
    for (Path entry : named) {
      if (entry.toString().contains(":") || entry.endsWith("*")) {
        throw Text.invalid("class path entry", entry.toString(), "rename it, without : or *");
      }
    }
    List<String> all = new ArrayList<>(options);
    all.add("-cp");
    // An empty class path would stand for the working directory.
    all.add(classPath.isEmpty() ? "/dev/null" : ClassPath.join(classPath.stream()));
    return all;
  }

  /** Returns whether the command line may be too long for the system. */
  public boolean needsArgumentFile() {
    return allOptions().stream().mapToInt(String::length).sum() > LONGEST_COMMAND_LINE;
  }

  /** Writes the options to a file, and returns a command line that reads them from there. */
  public List<String> argvThrough(Path file) {
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    try {
      Files.write(file, JvmOptions.argumentFile(allOptions()).getBytes(charset));
    } catch (IOException e) {
      throw new SandboxException(
          SandboxException.Reason.FAILED, "Cannot write the JVM's options to " + file, e);
    }
    // The backend reads this one, to tell whether the JVM knows of its memory limit.
    Stream<String> shown = options.stream().filter(option -> option.startsWith(JvmOptions.MAX_RAM));
    return argv(Stream.concat(Stream.of("@" + file), shown).toList());
  }

  /** Returns the files and folders that the JVM reads to find its classes. */
  public List<Path> neededFiles() {
    Set<Path> files = new LinkedHashSet<>(classPath);
    files.addAll(JvmOptions.files(options));
    // Only this JVM's own first entry: the manifest of an untrusted jar must open nothing.
    classPath.stream()
        .limit(1)
        .filter(entry -> !named.contains(entry))
        .forEach(entry -> files.addAll(ClassPath.namedBy(entry)));
    files.add(JAVA_HOME);
    return ClassPath.existing(files);
  }
}
