package dev.fence.examples;

import dev.fence.CallException;
import dev.fence.JvmPool;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Grades answers to the exercise "sort these numbers". Each is compiled and run in a sandbox, so
 * this JVM never loads one, and the expected output never enters theirs.
 */
public final class Grader {
  private static final int[] INPUT = {3, 1, 2};
  private static final int[] EXPECTED = {1, 2, 3};

  private static final String TEMPLATE =
      """
      public class Answer implements java.util.function.Function<int[], int[]> {
        public int[] apply(int[] numbers) { %s }
      }
      """;

  private record Submission(String student, String code) {}

  private static final List<Submission> SUBMISSIONS =
      List.of(
          new Submission("ada", "java.util.Arrays.sort(numbers); return numbers;"),
          new Submission("bob", "return numbers;"),
          new Submission("cy", "while (true) {}"),
          new Submission("dee", "System.exit(0); return null;"));

  private Grader() {}

  public static void main(String[] args) throws IOException {
    Path course = Files.createTempDirectory("course");
    try (Sandbox sandbox =
            Sandbox.builder()
                .workingDirectory(Path.of("/"))
                .defaultDenyRead()
                .allowEnv("PATH")
                .timeout(Duration.ofSeconds(2))
                .limitMemory(256 << 20)
                .limitProcesses(64)
                .limitOutput(1 << 20)
                .build();
        JvmPool pool = sandbox.jvmPool(2)) {
      for (Submission submission : SUBMISSIONS) {
        Path folder = Files.createDirectory(course.resolve(submission.student));
        Files.writeString(folder.resolve("Answer.java"), TEMPLATE.formatted(submission.code));
        String grade = compiles(folder) ? grade(pool, folder) : "does not compile";
        System.out.println(submission.student + ": " + grade);
      }
    } finally {
      try (Stream<Path> files = Files.walk(course)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
  }

  private static boolean compiles(Path folder) {
    String javac = Path.of(System.getProperty("java.home"), "bin", "javac").toString();
    return Sandbox.builder()
            .workingDirectory(folder)
            .defaultDenyRead()
            .allowWrite(folder)
            .timeout(Duration.ofMinutes(1))
            .run(javac, "-proc:none", "Answer.java")
            .exitCode()
        == 0;
  }

  private static String grade(JvmPool pool, Path classes) {
    try {
      int[] output = pool.call(List.of(classes), "Answer", INPUT, int[].class);
      return Arrays.equals(output, EXPECTED) ? "correct" : "wrong: " + Arrays.toString(output);
    } catch (CallException e) {
      return e.result().timedOut() ? "too slow" : "failed: " + e.getMessage();
    }
  }
}
