package dev.fence.jvm;

import dev.fence.text.Text;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Finds the class path on which this JVM sees a class. */
public final class ClassPath {
  private ClassPath() {}

  /** Returns the entries for a class and for those that it needs, in the order of search. */
  public static List<Path> of(Class<?> type, Class<?>... needed) {
    Set<Path> entries = new LinkedHashSet<>(split(System.getProperty("java.class.path", "")));
    // The console launcher and Surefire's isolated mode load classes with a loader of their own.
    addUrls(type.getClassLoader(), entries);
    addUrls(Thread.currentThread().getContextClassLoader(), entries);
    Stream.concat(Stream.of(type), Stream.of(needed))
        .filter(each -> !isInBootLayer(each))
        .forEach(each -> locationOf(each).ifPresent(entries::add));
    return entries.stream().map(ClassPath::real).distinct().toList();
  }

  /** Returns whether a class belongs to a module that the JVM's options bring in. */
  public static boolean isInBootLayer(Class<?> type) {
    return ModuleLayer.boot().equals(type.getModule().getLayer());
  }

  private static Optional<Path> locationOf(Class<?> type) {
    return Optional.ofNullable(type.getProtectionDomain().getCodeSource())
        .map(CodeSource::getLocation)
        .flatMap(ClassPath::toPath);
  }

  /**
   * Returns the jar or folder from which another JVM can load a class, or nothing for the JDK's.
   *
   * @throws dev.fence.SandboxException if there is none
   */
  public static Optional<Path> originOf(Class<?> type) {
    if (type.isHidden()) {
      throw Text.invalid(
          "class", type.getName(), "another JVM cannot load a lambda; write a class for it");
    }
    Optional<Path> location = locationOf(type).map(ClassPath::real);
    // Opening a jar takes longer than a call to a warm JVM.
    boolean plain =
        isInBootLayer(type) || type.getClassLoader() == ClassLoader.getSystemClassLoader();
    if (!plain && location.filter(entry -> holds(entry, fileOf(type.getName()))).isEmpty()) {
      CodeSource source = type.getProtectionDomain().getCodeSource();
      URL from = source == null ? null : source.getLocation();
      throw Text.invalid(
          "class",
          type.getName(),
          "another JVM could not load it, since it comes from "
              + (from == null ? "memory" : from)
              + ", which is no jar or folder of classes. Compile it into one, or unpack the jar"
              + " that holds it.");
    }
    return location;
  }

  static String fileOf(String className) {
    return className.replace('.', '/') + ".class";
  }

  /** Returns whether a jar or folder has a file. */
  static boolean holds(Path entry, String file) {
    if (!Files.isRegularFile(entry)) {
      return Files.isRegularFile(entry.resolve(file));
    }
    try (ZipFile jar = new ZipFile(entry.toFile())) {
      return jar.getEntry(file) != null;
    } catch (IOException noJar) {
      return false;
    }
  }

  /** Leaves out the entries that lead nowhere, as a JVM does. */
  public static List<Path> existing(Collection<Path> entries) {
    return entries.stream().filter(Files::exists).toList();
  }

  /** A grant opens where a path leads, but the symlinks on the way may stay hidden. */
  public static Path real(Path entry) {
    try {
      return entry.toRealPath();
    } catch (IOException absent) {
      return entry;
    }
  }

  static String join(Stream<Path> entries) {
    return entries.map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  /** Returns the entries of a path such as {@code a.jar:b.jar}. */
  public static List<Path> split(String path) {
    return Stream.of(path.split(File.pathSeparator, -1))
        .filter(entry -> !entry.isEmpty())
        .map(entry -> Path.of(entry).toAbsolutePath())
        .toList();
  }

  /** Returns the entries that a jar's manifest adds, as IDEs use to shorten a command line. */
  public static List<Path> namedBy(Path entry) {
    List<Path> named = new ArrayList<>();
    if (Files.isRegularFile(entry)) {
      try (JarFile jar = new JarFile(entry.toFile(), false)) {
        Manifest manifest = jar.getManifest();
        String urls =
            manifest == null
                ? null
                : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
        for (String url : urls == null ? new String[0] : urls.trim().split("\\s+", -1)) {
          toPath(entry.toUri().resolve(url).toURL()).ifPresent(named::add);
        }
      } catch (IOException | IllegalArgumentException e) {
        // The JVM passes over a broken entry too.
      }
    }
    return named;
  }

  private static void addUrls(@Nullable ClassLoader loader, Set<Path> entries) {
    if (loader != null) {
      addUrls(loader.getParent(), entries);
    }
    if (loader instanceof URLClassLoader urls) {
      List.of(urls.getURLs()).forEach(url -> toPath(url).ifPresent(entries::add));
    }
  }

  private static Optional<Path> toPath(URL url) {
    if (!url.getProtocol().equals("file")) {
      return Optional.empty();
    }
    try {
      return Optional.of(Path.of(url.toURI()));
    } catch (URISyntaxException | IllegalArgumentException unescaped) {
      return Optional.of(Path.of(url.getPath()).toAbsolutePath());
    }
  }
}
