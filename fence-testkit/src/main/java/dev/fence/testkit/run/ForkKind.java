package dev.fence.testkit.run;

import dev.fence.Protection;
import dev.fence.jvm.ClassPath;
import dev.fence.testkit.fork.ForkMain;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.platform.launcher.Launcher;

/** All that decides how a fork starts. Classes of one kind can share a fork. */
public record ForkKind(
    ForkSettings settings,
    Set<Protection> waived,
    boolean audit,
    List<Path> classPath,
    boolean assertions) {

  /** Returns the class path of a fork for the classes of this one's loader. */
  public static List<Path> classPathOf(Class<?> testClass) {
    // Surefire supplies the launcher, but leaves it out of the class path property.
    return ClassPath.of(testClass, ForkMain.class, Launcher.class);
  }
}
