package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Python statements that one process tries in turn, so that many system calls cost one launch. They
 * may use the functions of {@code acts.py}.
 */
final class Acts {
  private static final String INTERPRETER = Resources.text("acts.py");

  private final String prelude;
  private final List<String> statements;

  private Acts(String prelude, List<String> statements) {
    this.prelude = prelude;
    this.statements = statements;
  }

  static Acts of(String... statements) {
    return of(List.of(statements));
  }

  static Acts of(List<String> statements) {
    return new Acts("", statements);
  }

  /** Returns these acts with code that must succeed before them. */
  Acts after(String code) {
    return new Acts(code, statements);
  }

  Command command() {
    return Conformance.python(
        INTERPRETER, Stream.concat(Stream.of(prelude), statements.stream()).toArray());
  }

  /** Returns {@code ok} or the name of an errno, by statement. */
  Map<String, String> outcomes(Result result) {
    return outcomes(Conformance.succeeds(result));
  }

  private Map<String, String> outcomes(String output) {
    List<String> lines = output.lines().toList();
    assertThat(lines).hasSameSizeAs(statements);
    Map<String, String> outcomes = new LinkedHashMap<>();
    for (int i = 0; i < lines.size(); i++) {
      outcomes.put((i + 1) + ". " + statements.get(i), lines.get(i));
    }
    return outcomes;
  }

  /** Asserts that each act succeeds. */
  Result allowedIn(Sandbox.Builder builder) {
    Result result = builder.run(command());
    assertThat(where(outcomes(result), false)).as("acts that failed; %s", result).isEmpty();
    return result;
  }

  /** Asserts that each act succeeds with no sandbox, which shows that a refusal was ours. */
  void allowedUnconfined(Path directory) throws IOException, InterruptedException {
    String output =
        TestHost.run(new ProcessBuilder(command().argv()).directory(directory.toFile()));
    assertThat(where(outcomes(output), false)).as("acts that failed unconfined").isEmpty();
  }

  /** Asserts that each act fails. */
  Result refusedIn(Sandbox.Builder builder) {
    Result result = builder.run(command());
    assertThat(where(outcomes(result), true)).as("acts that succeeded; %s", result).isEmpty();
    return result;
  }

  private static List<Map.Entry<String, String>> where(Map<String, String> outcomes, boolean ok) {
    return outcomes.entrySet().stream().filter(act -> act.getValue().equals("ok") == ok).toList();
  }
}
