package dev.fence.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs JUnit Jupiter tests in a forked JVM inside a sandbox. The rules hold for the test code and
 * for every process that it starts. With no attribute, a test reads everything, writes only temp
 * files and reaches no host.
 *
 * <pre>
 * &#64;Sandboxed(allowWrite = "target/reports", denyRead = "~/.ssh")
 * class ReportTest { ... }
 * </pre>
 *
 * <p>A test gets the rules of every {@code @Sandboxed} on its method, the methods that it
 * overrides, its class, that class's supertypes and the classes that it is {@code @Nested} in,
 * directly or through an annotation of your own. They add to the suite's policy, if the
 * configuration parameter {@code dev.fence.testkit.policy} names one. The tests of a class that
 * have the same rules share a JVM, and under {@code dev.fence.testkit.forks=shared} so do classes.
 *
 * <p>Paths may start with {@code ~} and hold globs. Relative ones start in the working directory.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(UnconfinedGuard.class)
public @interface Sandboxed {
  /** Paths that may be written, and so read. */
  String[] allowWrite() default {};

  /** Paths that may be read, though the policy hides them or a folder above them. */
  String[] allowRead() default {};

  /** Paths that may not be written, though a grant covers them. */
  String[] denyWrite() default {};

  /** Paths that may be neither read nor written. */
  String[] denyRead() default {};

  /** Hosts that may be reached, as in {@link dev.fence.Sandbox.Builder#allowDomain}. */
  String[] allowDomain() default {};

  /** Hosts that may not be reached, whatever allows them. */
  String[] denyDomain() default {};

  /** Ports of the host's loopback that may be reached. A test always reaches its own listeners. */
  int[] allowLocalPort() default {};

  /** Unix sockets of the host that may be reached. */
  String[] allowUnixSocket() default {};

  /** Whether pseudo-terminals may be made. */
  boolean allowPty() default false;

  /** Commands that may not run, each a program and its leading words, such as {@code git push}. */
  String[] denyCommand() default {};

  /**
   * The wall time of the fork, such as {@code 5m}. Each limit covers the whole forked JVM and its
   * children, and the annotation nearest to the test decides.
   */
  String timeout() default "";

  /** The memory of the fork, such as {@code 512m}. */
  String limitMemory() default "";

  /** How many processes and threads the fork may have at once. A JVM has about 20. */
  int limitProcesses() default 0;

  /** How many cores the fork may use, such as 0.5. */
  double limitCpus() default 0;

  /** The CPU time of the fork, such as {@code 30s}. */
  String limitCpuTime() default "";

  /** The size of each file that the fork writes, such as {@code 10m}. */
  String limitFileSize() default "";

  /**
   * A HAR file that answers the tests' HTTP and HTTPS requests, as in {@link
   * dev.fence.Sandbox.Builder#replayHttp}. It is looked for as {@link #policy} is, and needs the
   * module {@code fence-http}. The annotation nearest to the test that names one decides.
   */
  String replay() default "";

  /** The space that the fork adds to all files together, such as {@code 100m}. */
  String limitDisk() default "";

  /** The name of a built-in template whose rules are added. */
  String template() default "";

  /**
   * A policy file whose rules are added. It is looked for as a file, then as a resource beside the
   * test class, then from the root of the class path. The prefix {@code classpath:} skips the
   * first.
   */
  String policy() default "";

  /** Options for the forked JVM. They follow, and so override, those of this JVM. */
  String[] jvmArgs() default {};

  /**
   * Whether a refusal fails the test, even one that the code caught. If not, the act is still
   * refused, and is published as a report entry. The annotation nearest to the test decides.
   */
  boolean failOnViolation() default true;
}
