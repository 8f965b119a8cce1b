package dev.fence.cli.hook;

import com.fasterxml.jackson.core.JsonToken;
import dev.fence.config.json.JsonWriter;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds values to a JSON text and removes them. The rest stays as it is, comments included. */
final class JsonEditor {
  private static final Pattern COMMA = Pattern.compile("(?s)(?:\\s|//[^\n]*+|/\\*.*?\\*/)*+,");
  private static final Pattern INDENT = Pattern.compile("\n([ \t]+)\"");

  private final String step;
  private final String lineBreak;
  private String text;

  JsonEditor(String original) {
    text = original.isBlank() ? "{}\n" : original;
    Matcher indent = INDENT.matcher(text);
    step = indent.find() ? indent.group(1) : "  ";
    lineBreak = text.contains("\r\n") ? "\r\n" : "\n";
  }

  String text() {
    return text;
  }

  /** Returns the value at these keys. It is stale after the next change. */
  Json find(List<String> path) {
    Json value = Json.parse(text);
    for (String key : path) {
      value = value.get(key);
    }
    return value;
  }

  /** Adds an item to the list at these keys, and makes what is missing on the way. */
  void append(List<String> path, Object item) {
    Json parent = find(List.of());
    for (int depth = 0; depth < path.size(); depth++) {
      Json child = parent.get(path.get(depth));
      boolean last = depth == path.size() - 1;
      if (child.kind() == JsonToken.VALUE_NULL) {
        Object value = List.of(item);
        for (int i = path.size() - 1; i > depth; i--) {
          value = Map.of(path.get(i), value);
        }
        put(path.subList(0, depth), path.get(depth), value);
        return;
      }
      if (child.kind() != (last ? JsonToken.START_ARRAY : JsonToken.START_OBJECT)) {
        throw Json.malformed("its " + child.key() + " is not " + (last ? "a list" : "an object"));
      }
      parent = child;
    }
    insert(parent, path.size(), JsonWriter.indented(item, step));
  }

  /** Sets a member of the object at these keys. */
  void put(List<String> path, String key, Object value) {
    Json parent = find(path);
    if (!parent.get(key).isAbsent()) {
      remove(parent, parent.get(key));
    }
    insert(find(path), path.size(), JsonWriter.line(key) + ": " + JsonWriter.indented(value, step));
  }

  private void insert(Json parent, int depth, String added) {
    String margin = lineBreak + step.repeat(depth + 1);
    String lines = margin + added.replace("\n", margin);
    int close = parent.to() - 1;
    int end = text.substring(0, close).stripTrailing().length();
    List<Json> siblings = parent.children();
    if (siblings.isEmpty()) {
      splice(end, close, lines + lineBreak + step.repeat(depth));
      return;
    }
    int last = siblings.get(siblings.size() - 1).to();
    splice(end, end, lines);
    if (commaAfter(last) < 0) {
      splice(last, last, ",");
    }
  }

  /** Removes an item or a member, with its comma and the space before it. */
  void remove(Json parent, Json child) {
    int index = parent.children().indexOf(child);
    int comma = commaAfter(child.to());
    if (comma >= 0) {
      splice(comma, comma + 1, "");
    }
    int start = text.substring(0, child.from()).stripTrailing().length();
    // What follows on this line must not end up in a comment on the line before.
    boolean endsLine = text.startsWith(lineBreak, child.to());
    boolean afterComment =
        text.substring(text.lastIndexOf('\n', start - 1) + 1, start).contains("//");
    splice(afterComment && !endsLine ? child.from() : start, child.to(), "");
    if (comma < 0 && index > 0) {
      comma = commaAfter(parent.children().get(index - 1).to());
      splice(comma, comma + 1, "");
    } else if (parent.children().size() == 1 && !afterComment) {
      splice(start, text.length(), text.substring(start).stripLeading());
    }
  }

  private int commaAfter(int offset) {
    Matcher comma = COMMA.matcher(text).region(offset, text.length());
    return comma.lookingAt() ? comma.end() - 1 : -1;
  }

  private void splice(int from, int to, String replacement) {
    text = text.substring(0, from) + replacement + text.substring(to);
  }
}
