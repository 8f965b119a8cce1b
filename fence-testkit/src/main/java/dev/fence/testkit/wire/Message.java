package dev.fence.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.jvm.FrameChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A topic and a sequence of fields, read in the order in which they were written. Reading a
 * malformed message throws an unchecked exception, and never allocates more than its length.
 */
public final class Message {
  /** The most bytes that a message may have. */
  public static final int MAX_LENGTH = 32 << 20;

  /** What a message says, with its fields. */
  public enum Topic {
    /** To the fork: system properties, configuration parameters, and how many classes follow. */
    REQUEST,
    /** To the fork: {@link ClassTests}. It runs the first, and may plan for the others. */
    CLASS,
    /** To the fork: the violations so far have been looked at, so it may go on. */
    PROCEED,
    /** The JVM has started, and has run no code of the tests. Waits for an answer. */
    READY,
    /** The parent's id, the new id, the names, whether it is a test, the tags, the source. */
    REGISTERED,
    /** An id. Waits for an answer. */
    STARTED,
    /** An id and a reason. */
    SKIPPED,
    /** An id, a status and an optional failure. Waits for an answer. */
    FINISHED,
    /** An id and the pairs of a report entry. */
    ENTRY,
    /** An id, a relative path, an optional media topic and the content. */
    FILE,
    /** Bytes written to {@code System.out}. */
    OUT,
    /** Bytes written to {@code System.err}. */
    ERR,
    /** A failure of the engine or launcher, which belongs to no test. */
    BROKEN,
    /**
     * Nothing is left of the class; and whether its plan is still open. Waits for an answer: to
     * proceed with that plan, or else another request, or the end.
     */
    DONE,
    /** To the fork: no more requests will come. */
    END
  }

  /** Collects the fields of a message. */
  public static final class Builder {
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();

    private Builder() {}

    /** Adds a number. */
    public Builder number(int value) {
      content.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
      return this;
    }

    /** Adds a flag. */
    public Builder flag(boolean value) {
      return number(value ? 1 : 0);
    }

    /** Adds bytes. */
    public Builder bytes(byte[] value) {
      number(value.length).content.writeBytes(value);
      return this;
    }

    /** Adds a text. */
    public Builder text(String value) {
      return bytes(value.getBytes(UTF_8));
    }

    /** Adds a text or its absence. */
    public Builder optionalText(@Nullable String value) {
      return value == null ? flag(false) : flag(true).text(value);
    }

    /** Adds a list. */
    public Builder texts(Collection<String> values) {
      number(values.size());
      values.forEach(this::text);
      return this;
    }

    /** Adds a map. */
    public Builder pairs(Map<String, String> values) {
      return texts(values.keySet()).texts(values.values());
    }

    /** Sends the message. */
    public void sendTo(FrameChannel channel) throws IOException {
      channel.send(toBytes());
    }

    byte[] toBytes() {
      return content.toByteArray();
    }
  }

  private final ByteBuffer content;
  private final Topic topic;

  Message(ByteBuffer content) {
    this.content = content;
    topic = Topic.valueOf(text());
  }

  /** Waits for the next message. */
  public static Message receive(FrameChannel channel) throws IOException {
    return new Message(ByteBuffer.wrap(channel.receive(MAX_LENGTH)));
  }

  /** Starts a message. */
  public static Builder of(Topic topic) {
    return new Builder().text(topic.name());
  }

  /** Returns what it says. */
  public Topic topic() {
    return topic;
  }

  /** Reads a number. */
  public int number() {
    return content.getInt();
  }

  /** Reads a flag. */
  public boolean flag() {
    return number() != 0;
  }

  /** Reads bytes. */
  public byte[] bytes() {
    int length = number();
    if (length < 0 || length > content.remaining()) {
      throw new IllegalArgumentException("a field is longer than its message");
    }
    byte[] value = new byte[length];
    content.get(value);
    return value;
  }

  /** Reads a text. */
  public String text() {
    return new String(bytes(), UTF_8);
  }

  /** Reads a text or its absence. */
  public @Nullable String optionalText() {
    return flag() ? text() : null;
  }

  /** Reads a list. */
  public List<String> texts() {
    List<String> values = new ArrayList<>();
    for (int left = number(); left > 0; left--) {
      values.add(text());
    }
    return values;
  }

  /** Reads a map. */
  public Map<String, String> pairs() {
    List<String> keys = texts();
    List<String> values = texts();
    Map<String, String> pairs = new LinkedHashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      pairs.put(keys.get(i), values.get(i));
    }
    return pairs;
  }
}
