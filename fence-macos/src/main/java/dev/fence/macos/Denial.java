package dev.fence.macos;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.fence.task.Log;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One denial, as the kernel logs it.
 *
 * @param target empty if the operation has none
 * @param tag the message of the rule that denied it
 * @param count how many times it stands for
 */
record Denial(String process, long pid, String operation, String target, String tag, int count) {
  private static final Log LOG = Log.of(Denial.class);
  private static final JsonFactory JSON = new JsonFactory();

  /** The command chooses its name and the target, newlines included. The tag is always last. */
  private static final Pattern MESSAGE =
      Pattern.compile(
          "(?:(?<before>\\d{1,9}) duplicate reports? for )?Sandbox: "
              + "(?:(?<after>\\d{1,9}) duplicate reports? for )?"
              + "(?<process>.*?)(?:\\((?<pid>\\d{1,9})\\))? deny(?:\\(\\d+\\))? "
              + "(?<operation>[a-z*-]+) ?(?<target>.*)\n(?<tag>[^\n]+)\n?",
          Pattern.DOTALL);

  /** Reads a line of {@code log stream --style ndjson}. Any process can log; only pid 0 counts. */
  static Optional<Denial> parse(String line) {
    if (!line.startsWith("{")) {
      return Optional.empty();
    }
    String message = "";
    boolean kernel = false;
    try (JsonParser parser = JSON.createParser(line)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String field = parser.currentName();
        parser.nextToken();
        message = field.equals("eventMessage") ? parser.getValueAsString("") : message;
        kernel |= field.equals("processID") && parser.getValueAsLong(-1) == 0;
        parser.skipChildren();
      }
    } catch (IOException e) {
      LOG.debug("A line of the system log was not understood", e);
      return Optional.empty();
    }
    Matcher parts = MESSAGE.matcher(message);
    if (!kernel || !parts.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new Denial(
            parts.group("process"),
            number(parts, "pid", 0),
            parts.group("operation"),
            parts.group("target"),
            parts.group("tag"),
            number(parts, "before", number(parts, "after", 1))));
  }

  private static int number(Matcher parts, String group, int fallback) {
    return parts.group(group) == null ? fallback : Integer.parseInt(parts.group(group));
  }
}
