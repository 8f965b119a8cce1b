package dev.fence.testkit.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.TestAbortedException;

class FailuresTest {
  @SuppressWarnings("serial")
  static class Own extends IOException {
    static int made;

    Own(String message) {
      super(message);
      made++;
    }
  }

  static Stream<Throwable> failures() {
    Throwable layered = new IllegalStateException("outer", new Own("inner"));
    layered.addSuppressed(new NoSuchFileException("/a", "/b", "why"));
    return Stream.of(
        layered,
        new RuntimeException(),
        new AssertionError("plain"),
        new StackOverflowError(),
        new TestAbortedException("assumed"),
        new UncheckedIOException("wrapped", new Own("own")),
        new ExecutionException(new Own("own")),
        new InvocationTargetException(new Own("own")),
        new ExceptionInInitializerError(new IllegalArgumentException("static")),
        new ClassNotFoundException("x.Y"),
        new DateTimeParseException("not a date", "never", 0),
        catchThrowable(() -> assertAll("all", () -> assertEquals(1, 2), () -> assertEquals(3, 4))),
        catchThrowable(() -> SoftAssertions.assertSoftly(softly -> softly.assertThat(1).isZero())));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void aFailureKeepsItsTypeAndPrintsTheSame(Throwable failure) {
    Throwable copy = copy(failure);

    assertThat(copy.getClass().getName()).isEqualTo(failure.getClass().getName());
    assertThat(copy instanceof AssertionError).isEqualTo(failure instanceof AssertionError);
    assertThat(printed(copy)).isEqualTo(printed(failure));
  }

  @Test
  void aTypeThatComposesItsMessageStillPrintsTheSame() {
    Throwable failure = new URISyntaxException("a b", "space", 1);

    assertThat(printed(copy(failure))).isEqualTo(printed(failure));
  }

  @Test
  void comparedValuesSurvive() {
    var numbers = (AssertionFailedError) copy(new AssertionFailedError("m", 1L, null));
    var lists = (AssertionFailedError) copy(new AssertionFailedError("m", List.of(1), "[1]"));
    var none = (AssertionFailedError) copy(new AssertionFailedError("m"));

    assertThat(numbers.getExpected().getValue()).isEqualTo(1L);
    assertThat(numbers.getActual().getValue()).isNull();
    assertThat(lists.getExpected().getStringRepresentation()).isEqualTo("[1]");
    assertThat(none.isExpectedDefined()).isFalse();
  }

  @Test
  void noCodeOfTheTestsOwnExceptionRuns() {
    Own failure = new Own("own");
    int made = Own.made;

    assertThat(copy(failure)).isInstanceOf(IOException.class).isNotInstanceOf(Own.class);
    assertThat(Own.made).isEqualTo(made);
  }

  @Test
  void cyclesAndHugeFailuresFitInAMessage() {
    Throwable failure = new RuntimeException("€".repeat(2 << 20));
    failure.initCause(new RuntimeException("cycle", failure));
    for (int i = 0; i < 500; i++) {
      failure.addSuppressed(new RuntimeException(failure.getMessage()));
    }

    assertThat(encoded(failure).length).isLessThan(Message.MAX_LENGTH);
    assertThat(copy(failure).getMessage().endsWith("more characters)")).isTrue();
  }

  @Test
  void aDamagedMessageNeverCausesAnError() {
    byte[] intact = encoded(failures().findFirst().orElseThrow());
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      byte[] damaged = intact.clone();
      damaged[random.nextInt(400)] = (byte) random.nextInt();

      Throwable thrown = catchThrowable(() -> Failures.read(new Message(ByteBuffer.wrap(damaged))));

      assertThat(thrown == null || thrown instanceof RuntimeException).as("%s", thrown).isTrue();
    }
  }

  @Test
  void aSourceCannotNameAPathAsItsClass() {
    assertThatThrownBy(() -> Sources.rebuild(List.of("class", "../../report")))
        .isInstanceOf(IllegalArgumentException.class);
  }

  private static byte[] encoded(Throwable failure) {
    return Failures.write(Message.of(Message.Topic.BROKEN), failure).toBytes();
  }

  private static Throwable copy(Throwable failure) {
    return Failures.read(new Message(ByteBuffer.wrap(encoded(failure))));
  }

  private static String printed(Throwable failure) {
    StringWriter text = new StringWriter();
    failure.printStackTrace(new PrintWriter(text));
    return text.toString();
  }
}
