package dev.fence;

import dev.fence.spi.Backend;
import dev.fence.spi.Disk;
import dev.fence.task.Log;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Chooses the backend for a sandbox. */
final class Backends {
  private static final Log LOG = Log.of(Backends.class);

  private Backends() {}

  /** Returns the backend of that name, or with no name the first that works on this host. */
  static Backend working(@Nullable String name) {
    StringBuilder problems = new StringBuilder();
    for (Backend backend : name == null ? forThisSystem() : List.of(named(name))) {
      Optional<String> problem = backend.problem();
      if (problem.isEmpty()) {
        String why = name == null ? "the first that works on this host" : "as requested";
        LOG.debug("Using the " + backend.name() + " backend, " + why);
        return backend;
      }
      LOG.debug("The " + backend.name() + " backend does not work here: " + problem.get());
      problems.append("\n  ").append(backend.name()).append(": ").append(problem.get());
    }
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        (name == null ? "No sandbox backend works" : "That backend does not work")
            + " on this host:"
            + problems);
  }

  /** Returns the backend of that name, whether it works here or not. */
  static Backend named(String name) {
    List<Backend> all = installed();
    for (Backend backend : all) {
      if (backend.name().equals(name)) {
        return backend;
      }
    }
    throw switch (name) {
      case "bubblewrap", "landlock" -> missing("fence-linux");
      case "seatbelt" -> missing("fence-macos");
      default -> Text.invalid("backend", name, "use bubblewrap, landlock or seatbelt");
    };
  }

  /** Returns this system's file calls, whether or not a backend works here. */
  static Disk disk() {
    return forThisSystem().get(0).disk();
  }

  private static List<Backend> forThisSystem() {
    List<Backend> suitable = installed().stream().filter(Backend::suitsThisSystem).toList();
    if (!suitable.isEmpty()) {
      return suitable;
    }
    String system = System.getProperty("os.name");
    if (system.startsWith("Linux") || system.startsWith("Mac")) {
      throw missing(system.startsWith("Mac") ? "fence-macos" : "fence-linux");
    }
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "There is no sandbox backend for " + system + ". Use Linux (WSL 2 will do) or macOS.");
  }

  private static List<Backend> installed() {
    List<Backend> all = new ArrayList<>();
    ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).forEach(all::add);
    if (all.isEmpty()) {
      ServiceLoader.load(Backend.class).forEach(all::add);
    }
    all.sort(Comparator.comparingInt(Backend::rank));
    return all;
  }

  private static SandboxException missing(String artifact) {
    return new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "The sandbox backend is not on the class path. Add the dependency dev.fence:" + artifact);
  }
}
