package dev.fence.http.har;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads a HAR file entry by entry, so that only one is on the heap at a time. */
final class HarReader {
  private static final int MAX_STRING = 256 << 20;
  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(MAX_STRING).build())
              .build());

  private final Path file;
  private final EntryReader entryReader;
  private final List<ReplayEntry> entries = new ArrayList<>();

  /** Names the entry that is being read, if any. */
  private String place = "";

  HarReader(Path file, EntryReader entryReader) {
    this.file = file;
    this.entryReader = entryReader;
  }

  /**
   * Returns the entries that hold an HTTP response.
   *
   * @throws SandboxException if the file cannot be read, or an entry is malformed
   */
  List<ReplayEntry> read() {
    if (!Files.exists(file) || Files.isDirectory(file)) {
      throw invalid("there is no such file; check the path, or record it first");
    }
    try (InputStream in = new BufferedInputStream(Files.newInputStream(file));
        JsonParser parser = JSON.createParser(unpacked(in))) {
      parser.nextToken();
      if (!enter(parser, "log")
          || !enter(parser, "entries")
          || !parser.isExpectedStartArrayToken()) {
        throw invalid("it is not a HAR file, which has a list of \"entries\" inside \"log\"");
      }
      for (int number = 1; parser.nextToken() != JsonToken.END_ARRAY; number++) {
        place = "entry " + number + " at line " + parser.currentTokenLocation().getLineNr();
        readEntry(number, JSON.readTree(parser));
        place = "after entry " + number;
      }
      while (parser.nextToken() != null) {
        parser.skipChildren();
      }
      return entries;
    } catch (StreamConstraintsException tooMuch) {
      throw invalid("a value is nested too deeply, or is longer than 256 MB; remove it");
    } catch (JsonProcessingException malformed) {
      int line = malformed.getLocation() == null ? 0 : malformed.getLocation().getLineNr();
      String why = malformed.getOriginalMessage().replaceFirst(" \\(start marker.*", "");
      throw invalid("it is not valid JSON at line " + line + ": " + why);
    } catch (IOException | UncheckedIOException unreadable) {
      throw invalid("it cannot be read: " + unreadable);
    }
  }

  private InputStream unpacked(InputStream in) throws IOException {
    in.mark(2);
    int magic = (in.read() << 8) | in.read();
    in.reset();
    if (magic == 0x1f8b || magic == 0x504b) {
      throw invalid("it is a gzip or zip archive; unpack it first");
    }
    return in;
  }

  /** Moves from the start of an object to the value of one of its members. */
  private boolean enter(JsonParser parser, String member) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      return false;
    }
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      if (name.equals(member)) {
        return true;
      }
      if (name.equals("_formatVersion") && parser.getValueAsInt() > Har.FORMAT_VERSION) {
        throw invalid("a later release of Fence recorded it; upgrade, or record it again");
      }
      parser.skipChildren();
    }
    return false;
  }

  private void readEntry(int number, JsonNode entry) throws IOException {
    try {
      entryReader.read(number, entry).ifPresent(entries::add);
    } catch (IllegalArgumentException malformed) {
      String url = entry.path("request").path("url").asText().replaceFirst("\\?.*", "");
      place += url.isEmpty() ? "" : " (" + url.substring(0, Math.min(200, url.length())) + ")";
      throw invalid(malformed.getMessage() + "; correct or remove the entry");
    }
  }

  private SandboxException invalid(String problem) {
    return Text.invalid(
        "HAR file",
        file.toString(),
        Text.printable(place.isEmpty() ? problem : place + ": " + problem));
  }
}
