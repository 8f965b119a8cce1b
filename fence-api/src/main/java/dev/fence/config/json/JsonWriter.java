package dev.fence.config.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes maps, lists, strings, numbers, booleans and nulls as JSON that is safe to print. */
public final class JsonWriter {
  /** A value that produces its own tokens. */
  public interface Content {
    void writeTo(JsonGenerator out) throws IOException;
  }

  private JsonWriter() {}

  /** Returns an indented document that ends in a line break. */
  public static String write(Map<String, ?> document) {
    return indented(document, "  ") + "\n";
  }

  /** Returns a value on one line. */
  public static String line(Object value) {
    return format(value, null);
  }

  /** Returns a value over several lines, indented in steps of this text. */
  public static String indented(Object value, String step) {
    OldestJackson.require();
    DefaultIndenter indenter = new DefaultIndenter(step, "\n");
    Separators separators =
        Separators.createDefaultInstance()
            .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
            .withObjectEmptySeparator("")
            .withArrayEmptySeparator("");
    return format(
        value,
        new DefaultPrettyPrinter(separators)
            .withObjectIndenter(indenter)
            .withArrayIndenter(indenter));
  }

  private static String format(Object value, @Nullable DefaultPrettyPrinter layout) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JsonReader.factory().createGenerator(text)) {
      out.setPrettyPrinter(layout);
      write(value, out);
    } catch (IOException impossibleInMemory) {
      throw new UncheckedIOException(impossibleInMemory);
    }
    return escapeUnprintable(text.toString());
  }

  /** Writes a value as a part of some {@link Content}. */
  public static void write(@Nullable Object value, JsonGenerator out) throws IOException {
    if (value instanceof Content content) {
      content.writeTo(out);
    } else if (value instanceof Map<?, ?> map) {
      out.writeStartObject();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        out.writeFieldName(entry.getKey().toString());
        write(entry.getValue(), out);
      }
      out.writeEndObject();
    } else if (value instanceof List<?> list) {
      out.writeStartArray();
      for (Object item : list) {
        write(item, out);
      }
      out.writeEndArray();
    } else {
      out.writeObject(value);
    }
  }

  /**
   * JSON lets a string hold C1 controls and bidirectional marks as they are, which a terminal
   * obeys, and lone surrogates, which no encoding keeps.
   */
  private static String escapeUnprintable(String json) {
    StringBuilder out = new StringBuilder(json.length());
    for (int c : json.codePoints().toArray()) {
      String character = Character.toString(c);
      if (c < 0x7f || (c != TextFile.UNDECODABLE && Text.printable(character).equals(character))) {
        out.append(character);
      } else {
        for (int i = 0; i < character.length(); i++) {
          out.append("\\u").append(HexFormat.of().toHexDigits(character.charAt(i)));
        }
      }
    }
    return out.toString();
  }
}
