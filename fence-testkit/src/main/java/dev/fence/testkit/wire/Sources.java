package dev.fence.testkit.wire;

import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.ClasspathResourceSource;
import org.junit.platform.engine.support.descriptor.FilePosition;
import org.junit.platform.engine.support.descriptor.FileSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.descriptor.UriSource;

/** The source of a dynamic test, as a list of texts. */
public final class Sources {
  private static final Pattern CLASS_NAME =
      Pattern.compile("[\\p{javaJavaIdentifierPart}.-]{1,1000}");

  private Sources() {}

  /** Describes a source. */
  public static List<String> describe(@Nullable TestSource source) {
    if (source instanceof MethodSource method) {
      String parameters = Objects.toString(method.getMethodParameterTypes(), "");
      return List.of("method", method.getClassName(), method.getMethodName(), parameters);
    } else if (source instanceof ClassSource type) {
      return List.of("class", type.getClassName());
    } else if (source instanceof ClasspathResourceSource resource) {
      return List.of(
          "resource", resource.getClasspathResourceName(), query(resource.getPosition()));
    } else if (source instanceof FileSource file) {
      return List.of("file", file.getFile().getPath(), query(file.getPosition()));
    } else if (source instanceof UriSource uri) {
      return List.of("uri", uri.getUri().toString());
    }
    return List.of("none");
  }

  /** Rebuilds a source. */
  public static @Nullable TestSource rebuild(List<String> parts) {
    return switch (parts.get(0)) {
      case "method" -> MethodSource.from(className(parts.get(1)), parts.get(2), parts.get(3));
      case "class" -> ClassSource.from(className(parts.get(1)));
      case "resource" -> ClasspathResourceSource.from(parts.get(1), position(parts.get(2)));
      case "file" -> FileSource.from(new File(parts.get(1)), position(parts.get(2)));
      case "uri" -> UriSource.from(URI.create(parts.get(1)));
      default -> null;
    };
  }

  /** Build tools name report files after classes, so a name must not be able to hold a path. */
  static String className(String name) {
    if (!CLASS_NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("a class name is malformed");
    }
    return name;
  }

  private static String query(Optional<FilePosition> position) {
    return position
        .map(at -> "line=" + at.getLine() + at.getColumn().map(c -> "&column=" + c).orElse(""))
        .orElse("");
  }

  private static @Nullable FilePosition position(String query) {
    return FilePosition.fromQuery(query).orElse(null);
  }
}
