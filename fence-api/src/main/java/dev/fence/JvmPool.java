package dev.fence;

import dev.fence.config.json.ValueCodec;
import dev.fence.jvm.CallMain;
import dev.fence.jvm.ClassPath;
import dev.fence.jvm.JavaProgram;
import dev.fence.jvm.JvmOptions;
import dev.fence.task.Background;
import dev.fence.task.Log;
import dev.fence.text.Text;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.NullUnmarked;
import org.jspecify.annotations.Nullable;

/**
 * Calls Java functions in sandboxed JVMs that wait, warm. Thread-safe.
 *
 * <pre>{@code
 * try (JvmPool pool = sandbox.jvmPool(2)) {
 *   Summary summary = pool.call(Parse.class, upload, Summary.class);
 * }
 * }</pre>
 *
 * <p>Each call gets a JVM that has served no other, with this JVM's JDK and class path. Values
 * travel as JSON. The reply is untrusted: it may have 16 MiB, and is bound only to the class that
 * the caller names.
 *
 * <p>The sandbox's limits apply to each call. Its timeout starts with the call, and the others
 * cover the JVM's start too. As many calls run at once as the pool has JVMs, and the rest wait.
 */
public final class JvmPool implements AutoCloseable {
  private static final Log LOG = Log.of(JvmPool.class);
  private static final int MOST_JVMS = 1024;

  private final Sandbox sandbox;
  private final LaunchFactory factory;
  private final JavaProgram main;
  private final Deque<PooledJvm> waiting = new ArrayDeque<>();
  private final Set<PooledJvm> busy = new HashSet<>();
  private final int size;

  /** The places that a call or a replacement has taken. */
  private int taken;

  private boolean closed;
  private volatile @Nullable String lastFunction;

  JvmPool(Sandbox sandbox, LaunchFactory factory, int size) {
    if (size < 1 || size > MOST_JVMS) {
      throw Text.invalid("pool size", Integer.toString(size), "give 1 to " + MOST_JVMS + " JVMs");
    }
    this.sandbox = sandbox;
    this.factory = factory;
    this.size = size;
    main = JavaProgram.of(CallMain.class, List.of()).withOptions(JvmOptions.forCalls());
  }

  /** Starts the JVMs. */
  synchronized void fill() {
    // Jackson takes longer to load than a JVM to start, so that happens meanwhile.
    Background.run(CallMain::rehearse);
    while (waiting.size() < size && !closed) {
      waiting.add(new PooledJvm(sandbox, factory, main, null));
    }
  }

  /**
   * Applies a new instance of a function to an argument, in a JVM of its own.
   *
   * @param function a top-level or static class with a constructor that takes no parameter
   * @param argument a value that Jackson can write, which is bound to the function's parameter type
   * @return the function's value, which may be null
   * @throws CallException if the function throws, its JVM ends, a limit is reached or the reply
   *     does not fit the type
   * @throws SandboxException if the other JVM could not load the class; or if this thread is
   *     interrupted, which kills that JVM and keeps the interrupt flag set
   */
  @NullUnmarked
  public <R> R call(
      Class<? extends Function<?, ?>> function, @Nullable Object argument, Class<R> resultType) {
    List<Path> origin = ClassPath.originOf(function).stream().toList();
    if (Modifier.isAbstract(function.getModifiers())
        || Stream.of(function.getDeclaredConstructors())
            .noneMatch(constructor -> constructor.getParameterCount() == 0)) {
      throw Text.invalid(
          "function",
          function.getName(),
          "give a top-level or static class with a constructor that takes no parameter");
    }
    List<Path> extra = List.of();
    if (ClassPath.isInBootLayer(function) || main.classPath().containsAll(origin)) {
      JavaLaunch.requireNotDenied(factory, origin, function.getName());
      lastFunction = function.getName();
    } else {
      extra = ClassPath.of(function).stream().filter(e -> !main.classPath().contains(e)).toList();
    }
    return invoke(ClassPath.existing(extra), function.getName(), argument, resultType);
  }

  /**
   * Calls a function that this JVM never loads, as {@link #call(Class, Object, Class)} does. A
   * class that is missing or unfit is a {@link CallException} that says why.
   *
   * @param jars jars or folders of classes, searched after this JVM's class path. The call can read
   *     them whatever the policy hides.
   * @param function the binary name of the class, such as {@code com.example.Answer}
   */
  @NullUnmarked
  public <R> R call(
      List<Path> jars, String function, @Nullable Object argument, Class<R> resultType) {
    return invoke(JavaProgram.checked(jars, function), function, argument, resultType);
  }

  private <R> @Nullable R invoke(
      List<Path> jars, String function, @Nullable Object argument, Class<R> resultType) {
    byte[] json;
    try {
      json = ValueCodec.write(argument);
    } catch (IOException e) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "The argument cannot be written as JSON: " + e.getMessage(),
          e);
    }
    PooledJvm jvm = take();
    try {
      if (jvm != null && !jvm.isAlive()) {
        retire(jvm);
        jvm = null;
      }
      jvm = jvm != null ? jvm : startBusy();
      return jvm.call(jars, function, json, resultType);
    } finally {
      PooledJvm used = jvm;
      Background.run(() -> replace(used));
    }
  }

  /** Waits for a place, and returns its JVM, or null if that could not be started. */
  private synchronized @Nullable PooledJvm take() {
    try {
      while (taken == size && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted(e);
    }
    if (closed) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT, "This pool is closed. Make a new one.");
    }
    taken++;
    PooledJvm jvm = waiting.poll();
    if (jvm != null) {
      busy.add(jvm);
    }
    return jvm;
  }

  private PooledJvm startBusy() {
    PooledJvm jvm = new PooledJvm(sandbox, factory, main, null);
    synchronized (this) {
      busy.add(jvm);
      if (closed) {
        jvm.kill();
      }
    }
    return jvm;
  }

  private void retire(PooledJvm jvm) {
    jvm.close();
    synchronized (this) {
      busy.remove(jvm);
    }
  }

  private void replace(@Nullable PooledJvm used) {
    PooledJvm next = null;
    try {
      if (used != null) {
        retire(used);
      }
      next = isClosed() ? null : new PooledJvm(sandbox, factory, main, lastFunction);
    } catch (RuntimeException e) {
      LOG.debug("A pool's JVM did not start, so the next call starts its own", e);
    } finally {
      synchronized (this) {
        if (next != null) {
          waiting.add(next);
        }
        taken--;
        notifyAll();
      }
    }
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  static SandboxException interrupted(InterruptedException cause) {
    return new SandboxException(
        SandboxException.Reason.INTERRUPTED, "Interrupted, so the call was ended", cause);
  }

  /** Kills the JVMs, also those of calls that still run, and waits until they are gone. */
  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
    busy.forEach(PooledJvm::kill);
    waiting.forEach(PooledJvm::kill);
    boolean interrupted = false;
    while (taken > 0) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    waiting.forEach(PooledJvm::close);
    waiting.clear();
    sandbox.forget(this);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
