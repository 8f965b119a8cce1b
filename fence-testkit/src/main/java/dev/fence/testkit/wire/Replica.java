package dev.fence.testkit.wire;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.MultipleFailuresError;
import org.opentest4j.ValueWrapper;

/**
 * Rebuilds a throwable that the fork described, without running code of the fork's choice. Only
 * types of the JDK and of JUnit are instantiated. Any other is played by an empty class of the same
 * name, which extends the nearest such type.
 *
 * @param types the names of its class and the superclasses
 * @param compared the expected and the actual value, or nothing
 */
record Replica(
    List<String> types,
    @Nullable String message,
    List<ValueWrapper> compared,
    @Nullable Throwable cause,
    List<Throwable> suppressed) {

  private static final int MAX_TYPES = 30;

  Throwable build() {
    Throwable built = null;
    for (int i = 0; built == null && i < Math.min(types.size(), MAX_TYPES); i++) {
      Class<?> base = trusted(types.get(i));
      built = base == null ? null : instantiate(base);
    }
    if (built == null) {
      String text = types.get(0) + (message == null ? "" : ": " + message);
      built =
          types.contains(AssertionError.class.getName())
              ? new AssertionError(text, cause)
              : new Unbuildable(text, message, cause);
    }
    suppressed.forEach(built::addSuppressed);
    return built;
  }

  private static @Nullable Class<?> trusted(String name) {
    boolean junit = name.startsWith("org.opentest4j.") || name.startsWith("org.junit.");
    ClassLoader loader =
        junit ? Replica.class.getClassLoader() : ClassLoader.getPlatformClassLoader();
    try {
      Class<?> type = Class.forName(name, false, loader);
      return Throwable.class.isAssignableFrom(type) ? type : null;
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }

  private @Nullable Throwable instantiate(Class<?> base) {
    Constructor<?>[] constructors = base.getConstructors();
    Arrays.sort(
        constructors,
        Comparator.<Constructor<?>>comparingInt(Constructor::getParameterCount)
            .thenComparing(Constructor::toString));
    for (Constructor<?> constructor : constructors) {
      if (base == AssertionFailedError.class
          && constructor.getParameterCount() != 2 + compared.size()) {
        continue;
      }
      try {
        Throwable built = instantiate(constructor);
        if (Objects.equals(built.getMessage(), message)) {
          return cause == null || built.getCause() == cause ? built : built.initCause(cause);
        }
      } catch (ReflectiveOperationException | IOException | RuntimeException | LinkageError e) {
        // Another constructor, or a superclass, may do.
      }
    }
    return null;
  }

  private Throwable instantiate(Constructor<?> constructor)
      throws ReflectiveOperationException, IOException {
    Class<?> base = constructor.getDeclaringClass();
    Class<?>[] parameters = constructor.getParameterTypes();
    @Nullable Object[] arguments = new Object[parameters.length];
    for (int i = 0; i < parameters.length; i++) {
      arguments[i] = argument(base, parameters[i], i);
    }
    Constructor<?> chosen =
        base.getName().equals(types.get(0))
            ? constructor
            : Namesake.define(Sources.className(types.get(0)), constructor);
    return (Throwable) chosen.newInstance(arguments);
  }

  private @Nullable Object argument(Class<?> base, Class<?> parameter, int index) {
    if (base == MultipleFailuresError.class) {
      String heading = String.valueOf(message).replaceFirst("(?s) \\(\\d+ failures?\\)\\R.*", "");
      return index == 0 ? heading : suppressed;
    } else if (Throwable.class.isAssignableFrom(parameter)) {
      return cause;
    } else if (index == 0) {
      return message;
    } else if (base == AssertionFailedError.class) {
      return compared.get(index - 1);
    } else if (parameter == CharSequence.class) {
      return "";
    }
    return parameter == int.class ? 0 : null;
  }

  /** Plays a type of the JDK that no constructor gives the same message, and prints as it would. */
  private static final class Unbuildable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String text;

    Unbuildable(String text, @Nullable String message, @Nullable Throwable cause) {
      super(message, cause);
      this.text = text;
    }

    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
      return text;
    }
  }
}
