package dev.fence.task;

import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether SLF4J has a provider, without starting it: with none, it prints a notice as it
 * starts. Netty starts SLF4J wherever it finds it, which is why the dependency is optional.
 */
final class LogProvider {
  /** Present in every version of the API, and among the smallest of its classes. */
  private static final @Nullable Class<?> API = find("org.slf4j.ILoggerFactory");

  private static final boolean INSTALLED = API != null && isInstalled(API);

  private LogProvider() {}

  static boolean exists() {
    return INSTALLED || (API != null && !System.getProperty("slf4j.provider", "").isEmpty());
  }

  private static boolean isInstalled(Class<?> api) {
    // A descriptor can name neither the class path nor a service of an optional module.
    Module self = LogProvider.class.getModule().addReads(api.getModule());
    Class<?> service = find("org.slf4j.spi.SLF4JServiceProvider");
    if (service == null) {
      // SLF4J 1.7 binds to a class of this name.
      return find("org.slf4j.impl.StaticLoggerBinder") != null;
    }
    self.addUses(service);
    try {
      return ServiceLoader.load(service, api.getClassLoader()).iterator().hasNext();
    } catch (ServiceConfigurationError brokenProvider) {
      // SLF4J reports it, and may find another.
      return true;
    }
  }

  private static @Nullable Class<?> find(String name) {
    try {
      return Class.forName(name, false, LogProvider.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError absent) {
      return null;
    }
  }
}
