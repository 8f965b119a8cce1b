package dev.fence.testkit.run;

import dev.fence.testkit.fork.ForkMain;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.platform.launcher.Launcher;

/** Finds the class path on which this JVM sees a test class. */
final class ClassPath {
  private ClassPath() {}

  /** Returns the entries in the order of search. */
  static List<Path> of(Class<?> testClass) {
    Set<Path> entries = new LinkedHashSet<>(split(System.getProperty("java.class.path", "")));
    // The console launcher and Surefire's isolated mode load tests with a loader of their own.
    addUrls(testClass.getClassLoader(), entries);
    addUrls(Thread.currentThread().getContextClassLoader(), entries);
    // Surefire supplies the launcher, but leaves it out of the property.
    for (Class<?> needed : List.of(testClass, ForkMain.class, Launcher.class)) {
      CodeSource source = needed.getProtectionDomain().getCodeSource();
      if (!needed.getModule().isNamed() && source != null && source.getLocation() != null) {
        toPath(source.getLocation()).ifPresent(entries::add);
      }
    }
    return entries.stream().map(ClassPath::real).distinct().toList();
  }

  /** A grant opens where a path leads, but the symlinks on the way may stay hidden. */
  static Path real(Path entry) {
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
  static List<Path> split(String path) {
    return Stream.of(path.split(File.pathSeparator, -1))
        .filter(entry -> !entry.isEmpty())
        .map(entry -> Path.of(entry).toAbsolutePath())
        .toList();
  }

  /** Returns the entries that a jar's manifest adds, as IDEs use to shorten a command line. */
  static List<Path> namedBy(Path entry) {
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
