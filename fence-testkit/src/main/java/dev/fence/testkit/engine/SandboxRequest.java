package dev.fence.testkit.engine;

import dev.fence.Policy;
import dev.fence.SandboxException;
import dev.fence.testkit.Sandboxed;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.run.ForkSettings;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;

/**
 * What asks for a node of the test tree to be sandboxed. Finding that out initialises no class.
 *
 * @param testClass the outermost class, or null above it
 * @param bySuite whether the suite's policy covers it
 * @param clauses the annotations, the farthest first
 * @param misplaced a lifecycle method with the annotation, which could not have the meant effect
 */
record SandboxRequest(
    @Nullable Class<?> testClass,
    boolean bySuite,
    List<Clause> clauses,
    @Nullable Method misplaced) {

  static final SandboxRequest NONE = new SandboxRequest(null, false, List.of(), null);

  /** An annotation, and the class beside which its policy resource is looked for. */
  record Clause(Sandboxed rules, Class<?> owner) {}

  boolean isSandboxed() {
    return bySuite || !clauses.isEmpty() || misplaced != null;
  }

  /** Returns the demand for a child that has this source. */
  SandboxRequest below(@Nullable TestSource source, Configuration configuration) {
    Set<Clause> all = new LinkedHashSet<>(clauses);
    Method wrong = misplaced;
    if (source instanceof ClassSource classSource) {
      Class<?> type = classSource.getJavaClass();
      for (Class<?> owner : hierarchy(type)) {
        collect(owner, owner, all, new HashSet<>());
        wrong = wrong != null ? wrong : misplacedIn(owner);
      }
      return testClass == null
          ? new SandboxRequest(type, configuration.covers(type.getName()), List.copyOf(all), wrong)
          : new SandboxRequest(testClass, bySuite, List.copyOf(all), wrong);
    }
    if (source instanceof MethodSource methodSource) {
      Method test = methodSource.getJavaMethod();
      for (Class<?> owner : hierarchy(methodSource.getJavaClass())) {
        Stream.of(owner.getDeclaredMethods())
            .filter(method -> isOrIsOverriddenBy(method, test))
            .forEach(method -> collect(method, owner, all, new HashSet<>()));
      }
    }
    return new SandboxRequest(testClass, bySuite, List.copyOf(all), wrong);
  }

  /** Reads the annotations' policies, and adds them to the suite's. */
  ForkSettings resolve(Policy base) {
    if (misplaced != null) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "@Sandboxed cannot confine the lifecycle method "
              + misplaced.getName()
              + " alone. Move it to the class.");
    }
    ForkSettings confinement = new ForkSettings(base, List.of(), true, null);
    for (Clause clause : clauses) {
      confinement = confinement.with(clause.rules(), clause.owner());
    }
    return confinement;
  }

  /** Returns a class and its supertypes, the farthest first. */
  static Set<Class<?>> hierarchy(Class<?> type) {
    List<Class<?>> parents = new ArrayList<>(List.of(type.getInterfaces()));
    if (type.getSuperclass() != null && type.getSuperclass() != Object.class) {
      parents.add(0, type.getSuperclass());
    }
    Set<Class<?>> all = new LinkedHashSet<>();
    parents.forEach(parent -> all.addAll(hierarchy(parent)));
    all.add(type);
    return all;
  }

  /** JUnit's own search stops at the first annotation, and would drop the others' denials. */
  private static void collect(
      AnnotatedElement element, Class<?> owner, Set<Clause> found, Set<Class<?>> visited) {
    for (Annotation annotation : element.getDeclaredAnnotations()) {
      Class<?> type = annotation.annotationType();
      if (!type.getName().startsWith("java.") && visited.add(type)) {
        collect(type, owner, found, visited);
      }
    }
    Sandboxed direct = element.getDeclaredAnnotation(Sandboxed.class);
    if (direct != null) {
      Clause clause = new Clause(direct, element instanceof Class<?> type ? type : owner);
      found.remove(clause);
      found.add(clause);
    }
  }

  private static boolean isOrIsOverriddenBy(Method method, Method test) {
    return method.getName().equals(test.getName())
        && Arrays.equals(method.getParameterTypes(), test.getParameterTypes())
        && !Modifier.isPrivate(method.getModifiers());
  }

  private static @Nullable Method misplacedIn(Class<?> type) {
    for (Method method : type.getDeclaredMethods()) {
      if (Stream.of(BeforeAll.class, BeforeEach.class, AfterEach.class, AfterAll.class)
              .anyMatch(lifecycle -> method.isAnnotationPresent(lifecycle))
          && AnnotationSupport.isAnnotated(method, Sandboxed.class)) {
        return method;
      }
    }
    return null;
  }
}
