package dev.fence.config.json;

import com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Writes records with Jackson Databind, laid out and escaped as by {@link JsonWriter}. Loading
 * Databind takes about as long as a cold start, so nothing on the way to a launch may use this.
 */
public final class RecordWriter {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private RecordWriter() {}

  /**
   * Returns a document with a key for each component. The record's package must be open to
   * Databind.
   */
  public static String write(Record document) {
    return JsonWriter.indented(content(document), "  ") + "\n";
  }

  /** Returns the same on one line, for JSON Lines. */
  public static String writeLine(Record document) {
    return JsonWriter.line(content(document));
  }

  private static JsonWriter.Content content(Record document) {
    return out -> MAPPER.writeValue(out, document);
  }
}
