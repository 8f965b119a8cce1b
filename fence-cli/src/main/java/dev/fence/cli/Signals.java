package dev.fence.cli;

import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Passes our signals on to a command. It is set up before the command starts, since that may say it
 * is ready, and be signalled, before we learn that it runs. The JVM keeps QUIT and USR2 to itself.
 *
 * <p>{@code sun.misc.Signal} is the only way, and is reached by reflection because naming it brings
 * a compiler warning that cannot be suppressed.
 */
final class Signals implements AutoCloseable {
  private static final List<String> ENDING = List.of("HUP", "INT", "TERM");
  private static final List<String> OTHERS = List.of("USR1", "WINCH", "TSTP", "CONT");

  private final Map<Object, Object> previous = new HashMap<>();
  private final List<String> early = new ArrayList<>();
  private @Nullable SandboxedProcess process;
  private boolean askedToEnd;

  private final Method install;

  private Signals() throws Throwable {
    Class<?> signalType = Class.forName("sun.misc.Signal");
    Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
    install = signalType.getMethod("handle", signalType, handlerType);
    // A dynamic proxy would do too, and takes several times as long to make.
    MethodHandles.Lookup lookup = MethodHandles.lookup();
    MethodType shape = MethodType.methodType(void.class, signalType);
    Object handler =
        LambdaMetafactory.metafactory(
                lookup,
                "handle",
                MethodType.methodType(handlerType, Signals.class),
                shape,
                lookup.unreflect(Signals.class.getDeclaredMethod("receive", Object.class)),
                shape)
            .getTarget()
            .invoke(this);
    for (List<String> names : List.of(ENDING, OTHERS)) {
      for (String name : names) {
        Object signal = signalType.getConstructor(String.class).newInstance(name);
        try {
          previous.put(signal, install.invoke(null, signal, handler));
        } catch (InvocationTargetException reservedByTheJvm) {
          // As under -Xrs. Such a signal ends this JVM, and the command with it.
        }
      }
    }
  }

  static Signals catchAll() {
    try {
      return new Signals();
    } catch (Throwable e) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "Cannot catch signals (" + e + "). Use a JVM with the module jdk.unsupported.",
          e);
    }
  }

  synchronized void forwardTo(SandboxedProcess started) {
    process = started;
    for (String name : early) {
      forward(name, started);
    }
  }

  synchronized boolean askedToEnd() {
    return askedToEnd;
  }

  synchronized void receive(Object signal) {
    String name = signal.toString().substring("SIG".length());
    askedToEnd |= ENDING.contains(name);
    if (process == null) {
      early.add(name);
    } else {
      forward(name, process);
    }
    if (name.equals("TSTP")) {
      stopThisJvm();
    }
  }

  private static void forward(String name, SandboxedProcess process) {
    if (name.equals("TERM")) {
      process.destroy();
    } else {
      process.signal(name);
    }
  }

  /** The shell takes the terminal back only when we stop too, and Java cannot raise STOP. */
  private static void stopThisJvm() {
    try {
      new ProcessBuilder("/bin/sh", "-c", "kill -STOP $PPID").start();
    } catch (IOException e) {
      Console.note("cannot suspend: " + e.getMessage());
    }
  }

  @Override
  public void close() {
    try {
      for (Map.Entry<Object, Object> entry : previous.entrySet()) {
        install.invoke(null, entry.getKey(), entry.getValue());
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("The call that set a handler cannot set it back", e);
    }
  }
}
