package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence.CallException;
import dev.fence.Command;
import dev.fence.JvmPool;
import dev.fence.Limit;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.Violation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** {@link Command#java} and {@link JvmPool}. */
final class JavaCallsTest extends Conformance {
  record Order(String act, List<String> words) {}

  record Receipt(String text, int calls) {}

  /** Does what it is told. */
  static final class Act implements Function<Order, Object> {
    private static int calls;

    public static void main(String[] args) {
      System.out.println(String.join("|", args));
    }

    @Override
    public Object apply(Order order) {
      System.out.println("printed");
      try {
        switch (order.act) {
          case "write" -> Files.writeString(Path.of(order.words.get(0)), "text", UTF_8);
          case "exit" -> System.exit(3);
          case "flood" -> {
            return "x".repeat(17 << 20);
          }
          case "hang" -> {
            Files.createFile(Path.of("hanging"));
            Thread.sleep(Long.MAX_VALUE);
          }
          case "fork" -> {
            for (int i = 0; i < 200; i++) {
              new ProcessBuilder("sleep", "600").start();
            }
            Thread.sleep(Long.MAX_VALUE);
          }
          case "hoard" -> {
            List<byte[]> hoard = new ArrayList<>();
            while (hoard.size() < 1000) {
              hoard.add(new byte[1 << 20]);
            }
          }
          default -> {}
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
      return new Receipt(String.join(" ", order.words), ++calls);
    }
  }

  private JvmPool pool(Sandbox.Builder builder, int size) {
    return closeLater(builder.build()).jvmPool(size);
  }

  private static Receipt call(JvmPool pool, String act, String... words) {
    return pool.call(Act.class, new Order(act, List.of(words)), Receipt.class);
  }

  private static CallException failure(JvmPool pool, String act, String... words) {
    return catchThrowableOfType(CallException.class, () -> call(pool, act, words));
  }

  @Test
  void mainClassRunsWhereThePolicyGrantsNoClassPath() {
    Command command = Command.java(Act.class, "a b", "@c", "");

    assertThat(succeeds(sandbox().defaultDenyRead().allowRead(work).run(command)))
        .isEqualTo("a b|@c|");
  }

  @Test
  void classThatTheChildCouldNotLoadIsAnErrorThatSaysWhy() throws Exception {
    Path classes = Path.of(Act.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Runnable lambda = () -> {};

    assertThatThrownBy(() -> sandbox().denyRead(classes).run(Command.java(Act.class)))
        .hasMessageContainingAll("could not load", "denyRead", classes.toRealPath().toString());
    assertThatThrownBy(() -> Command.java(lambda.getClass())).hasMessageContaining("lambda");
    assertThatThrownBy(() -> Command.java(Order.class)).hasMessageContaining("main method");
    assertThatThrownBy(() -> Command.java(List.of(work), "no.Such"))
        .hasMessageContaining("no/Such.class");
    assertThatThrownBy(() -> Command.java(List.of(work), "-Xmx1m"))
        .hasMessageContaining("Invalid class name");
  }

  @Test
  void classPathMayBeLongerThanACommandLine() {
    List<Path> entries =
        IntStream.range(0, 600)
            .mapToObj(i -> folder(outside.resolve(i + "x".repeat(220))))
            .toList();

    assertThat(succeeds(sandbox().run(Command.java(entries, Act.class.getName(), "long"))))
        .isEqualTo("long");
  }

  @Test
  void eachCallIsConfinedAndGetsAFreshJvm() {
    JvmPool pool = pool(writable(), 2);
    Path forbidden = outside.resolve("file");

    assertThat(call(pool, "write", "file")).isEqualTo(new Receipt("file", 1));
    CallException refused = failure(pool, "write", forbidden.toString());
    assertThat(call(pool, "", "né", "ü")).isEqualTo(new Receipt("né ü", 1));

    assertThat(work.resolve("file")).exists();
    assertThat(forbidden).doesNotExist();
    assertThat(refused).hasMessageContaining("threw java.io.UncheckedIOException").hasNoCause();
    assertThat(refused.result().stdout()).isEqualTo("printed\n");
    assertThat(refused.result().stderr()).contains("JavaCallsTest.java:");
    reported(refused.result(), Violation.Kind.WRITE, forbidden);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void exitFloodAndFullHeapEndOnlyTheirCall() {
    JvmPool pool = pool(sandbox().limitMemory(400 << 20), 2);

    assertThat(failure(pool, "exit").result().exitCode()).isEqualTo(3);
    assertThat(failure(pool, "flood")).hasMessageContaining("over the limit of 16777216");
    assertThat(failure(pool, "hoard")).hasMessageContaining("OutOfMemoryError");
    assertThat(call(pool, "", "fine").text()).isEqualTo("fine");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void forkBombEndsOnlyItsCall() {
    JvmPool pool = pool(sandbox().limitProcesses(128), 1);

    assertThat(failure(pool, "fork").result().limit()).contains(Limit.PROCESSES);
    assertThat(call(pool, "", "fine").text()).isEqualTo("fine");
  }

  @Test
  void timeoutStartsWithTheCall() {
    JvmPool pool = pool(writable().timeout(Duration.ofMillis(100)), 1);

    CallException late = failure(pool, "hang");

    assertThat(late.result().limit()).contains(Limit.TIME);
    assertThat(late).hasMessageContaining("did not return");
  }

  @Test
  void closingTheSandboxEndsCallsAndWaitingJvms() throws Exception {
    Sandbox sandbox = closeLater(writable().build());
    List<ProcessHandle> before = ProcessHandle.current().descendants().toList();
    JvmPool pool = sandbox.jvmPool(2);
    CompletableFuture<CallException> hanging =
        CompletableFuture.supplyAsync(() -> failure(pool, "hang"));
    eventually("the call hangs", () -> Files.exists(work.resolve("hanging")));

    sandbox.close();

    assertThat(before).containsAll(ProcessHandle.current().descendants().toList());
    assertThat(hanging.get().result().exitCode()).isNotZero();
    assertThatThrownBy(() -> call(pool, ""))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining("closed");
  }

  @Test
  void codeThatTheHostNeverLoadsRunsFromAHiddenFolder() {
    Path source =
        file(
            outside.resolve("Answer.java"),
            """
            public class Answer implements java.util.function.Function<Integer, Integer> {
              public Integer apply(Integer n) { return n * 2; }
              public static void main(String[] args) { System.out.println("main"); }
            }
            """);
    List<Path> classes = List.of(folder(outside.resolve("classes")));
    String[] options = {"-proc:none", "-cp", "" + work, "-d", "" + classes.get(0), "" + source};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options)).isZero();
    Sandbox sandbox = closeLater(sandbox().denyRead(outside).build());
    JvmPool pool = sandbox.jvmPool(1);

    assertThat(pool.call(classes, "Answer", 21, Integer.class)).isEqualTo(42);
    assertThat(succeeds(sandbox.run(Command.java(classes, "Answer")))).isEqualTo("main");
    assertThatThrownBy(() -> pool.call(classes, "Absent", 21, Integer.class))
        .isInstanceOf(CallException.class)
        .hasMessageContaining("Absent could not be loaded");
  }
}
