package dev.fence.benchmarks;

import dev.fence.Command;
import dev.fence.JvmPool;
import dev.fence.Sandbox;
import java.nio.file.Path;
import java.util.function.Function;

/** A call to a warm pool, against starting a JVM for it. */
final class JavaCalls {
  /** Time for a JVM of the pool to warm up. */
  private static final long REST_MILLIS = 2000;

  private static final Upload UPLOAD = new Upload("orders.csv", "a,b\n".repeat(100));

  record Upload(String name, String csv) {}

  record Summary(String name, long rows) {}

  static final class Parse implements Function<Upload, Summary> {
    @Override
    public Summary apply(Upload upload) {
      return new Summary(upload.name, upload.csv.lines().count());
    }

    public static void main(String[] args) {
      System.out.println(new Parse().apply(new Upload(args[0], args[1])).rows);
    }
  }

  private JavaCalls() {}

  /** Takes a scratch folder. */
  public static void main(String[] args) throws Exception {
    Command cold = Command.java(Parse.class, UPLOAD.name, UPLOAD.csv);
    try (Sandbox sandbox =
            Sandbox.builder().workingDirectory(Path.of(args[0])).template("code").build();
        JvmPool pool = sandbox.jvmPool(1)) {
      new InterleavedTimer()
          .resting(REST_MILLIS)
          .add("pool", () -> require(pool.call(Parse.class, UPLOAD, Summary.class).rows == 100))
          .add("cold sandboxed JVM", () -> require(sandbox.run(cold).stdout().equals("100\n")))
          .run(2, 9)
          .print("a call to a warm `JvmPool`", "pool", "cold sandboxed JVM", "0.1");
    }
  }

  private static void require(boolean right) {
    if (!right) {
      throw new IllegalStateException("The rows were miscounted");
    }
  }
}
