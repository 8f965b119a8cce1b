package dev.fence.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.config.json.ValueCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A pool's JVM: it warms up, waits for one call, answers it and ends.
 *
 * <p>It first sends an empty frame. A call is two frames: the function's name and its extra class
 * path, separated by NUL, and the argument. The reply is two more: an {@link Outcome} and its text.
 */
public final class CallMain {
  /** How a call went. */
  public enum Outcome {
    /** The text is the value, as JSON. */
    RETURNED,
    /** The text describes what was thrown. */
    THREW,
    /** The text says why the function could not be called, or its value not be sent. */
    UNUSABLE
  }

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Reply(Outcome outcome, byte[] text) {
    Reply(Outcome outcome, String text) {
      this(outcome, text.getBytes(UTF_8));
    }
  }

  /** Stands in for a function, so that what every call needs is loaded before one comes. */
  static final class Rehearsal implements Function<Rehearsal.Value, Rehearsal.Value> {
    record Value(
        String text, int count, double share, List<String> words, Map<String, Long> sizes) {}

    private static final String ARGUMENT =
        "{\"text\":\"a\",\"count\":1,\"share\":0.5,\"words\":[\"b\"],\"sizes\":{\"c\":2}}";

    @Override
    public Value apply(Value value) {
      // The first lambda, stream and concatenation of a JVM each take milliseconds.
      List<String> words = value.words.stream().map(word -> word + value.count).toList();
      return new Value(value.text, value.count, value.share, words, value.sizes);
    }
  }

  private CallMain() {}

  /** Takes the path of the host's socket, and perhaps the name of the function to expect. */
  public static void main(String[] arguments) throws IOException {
    FrameChannel host = FrameChannel.connect(Path.of(arguments[0]));
    var unused = answer(List.of(Rehearsal.class.getName()), Rehearsal.ARGUMENT.getBytes(UTF_8));
    if (arguments.length > 1) {
      expect(arguments[1]);
    }
    host.send(new byte[0]);
    String[] request = new String(host.receive(Integer.MAX_VALUE), UTF_8).split("\0", -1);
    Reply reply = answer(List.of(request), host.receive(Integer.MAX_VALUE));
    System.out.flush();
    System.err.flush();
    host.send(reply.outcome.name().getBytes(UTF_8));
    host.send(reply.text);
    // Neither threads nor shutdown hooks that the function left behind may keep the JVM alive.
    Runtime.getRuntime().halt(reply.outcome == Outcome.RETURNED ? 0 : 1);
  }

  /** Loads what the calling side needs to send a value and read one. */
  public static void rehearse() {
    try {
      var unused =
          ValueCodec.write(
              ValueCodec.read(Rehearsal.ARGUMENT.getBytes(UTF_8), Rehearsal.Value.class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Loads a function and studies its types, without initialising it. */
  private static void expect(String name) {
    try {
      Class<?> function = Class.forName(name, false, ClassLoader.getSystemClassLoader());
      var unused = function.getDeclaredConstructor();
      ValueCodec.prepareFor(function);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      // A call of it will say what is wrong.
    }
  }

  private static Reply answer(List<String> request, byte[] json) {
    String step = "could not be loaded: ";
    try {
      Class<?> type = Class.forName(request.get(0), false, loader(request));
      if (!Function.class.isAssignableFrom(type)) {
        return new Reply(Outcome.UNUSABLE, "does not implement java.util.function.Function");
      }
      step = "cannot take this argument: ";
      Object argument = ValueCodec.readArgument(json, type);
      step = "needs a constructor without parameters, in a package that is open to dev.fence: ";
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      Object value;
      try {
        value = apply(constructor.newInstance(), argument);
      } catch (InvocationTargetException e) {
        return threw(e.getTargetException());
      } catch (Throwable e) {
        return threw(e);
      }
      step = "returned a value that cannot be written as JSON: ";
      return new Reply(Outcome.RETURNED, ValueCodec.write(value));
    } catch (ReflectiveOperationException | IOException | RuntimeException | LinkageError e) {
      return new Reply(Outcome.UNUSABLE, step + e);
    }
  }

  private static ClassLoader loader(List<String> request) throws MalformedURLException {
    List<URL> urls = new ArrayList<>();
    for (String entry : request.subList(1, request.size())) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    ClassLoader own = ClassLoader.getSystemClassLoader();
    ClassLoader loader = urls.isEmpty() ? own : new URLClassLoader(urls.toArray(URL[]::new), own);
    Thread.currentThread().setContextClassLoader(loader);
    return loader;
  }

  @SuppressWarnings("unchecked") // The argument was bound to the function's own parameter type.
  private static @Nullable Object apply(Object function, @Nullable Object argument) {
    return ((Function<@Nullable Object, ?>) function).apply(argument);
  }

  private static Reply threw(Throwable failure) {
    failure.printStackTrace();
    Throwable cause = failure.getCause();
    return new Reply(Outcome.THREW, failure + (cause == null ? "" : ", caused by " + cause));
  }
}
