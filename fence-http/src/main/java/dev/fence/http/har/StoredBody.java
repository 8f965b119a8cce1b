package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import dev.fence.http.body.ContentCoding;
import dev.fence.http.body.Replacer;
import dev.fence.http.body.Spool;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/** A body as a HAR file holds it: decoded, without secrets, and as text unless it is binary. */
final class StoredBody extends JsonSerializable.Base {
  /** Jackson streams no longer string than an int can count. */
  private static final long MAX_TEXT = Integer.MAX_VALUE / 2;

  private final Spool.Body raw;
  private final ContentCoding coding;
  private final Replacer replacer;
  private final boolean text;
  private final long size;

  StoredBody(Spool.Body raw, HttpHeaders headers, Replacer inText, Replacer inBinary) {
    this.raw = raw;
    ContentCoding declared = ContentCoding.of(headers);
    try {
      coding = declared.isCompressed() && !decodes(declared) ? ContentCoding.UNKNOWN : declared;
      String type = headers.get(HttpHeaderNames.CONTENT_TYPE, "");
      text = coding != ContentCoding.UNKNOWN && isText(MediaTypes.charset(type).equals(UTF_8));
      replacer = text ? inText : inBinary;
      size = open().transferTo(OutputStream.nullOutputStream());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private boolean decodes(ContentCoding declared) {
    try {
      declared.decode(raw.open()).transferTo(OutputStream.nullOutputStream());
      return true;
    } catch (IOException corrupt) {
      return false;
    }
  }

  /** In another charset only ASCII reads the same. Control characters mean a binary format. */
  private boolean isText(boolean utf8) throws IOException {
    Reader reader = new InputStreamReader(coding.decode(raw.open()), UTF_8.newDecoder());
    char[] block = new char[8192];
    long total = 0;
    try {
      for (int count = reader.read(block); count >= 0; count = reader.read(block)) {
        total += count;
        for (int i = 0; i < count; i++) {
          if (block[i] < '\t' || (block[i] > 0x7f && !utf8) || total > MAX_TEXT) {
            return false;
          }
        }
      }
      return true;
    } catch (CharacterCodingException binary) {
      return false;
    }
  }

  private InputStream open() {
    return replacer.replace(coding.decode(raw.open()));
  }

  long size() {
    return size;
  }

  @Nullable String encoding() {
    return text ? null : "base64";
  }

  boolean isDecoded() {
    return coding != ContentCoding.UNKNOWN;
  }

  @Override
  public void serialize(JsonGenerator out, SerializerProvider provider) throws IOException {
    if (text) {
      out.writeString(new InputStreamReader(open(), UTF_8), -1);
    } else {
      out.writeBinary(open(), -1);
    }
  }

  @Override
  public void serializeWithType(JsonGenerator out, SerializerProvider provider, TypeSerializer type)
      throws IOException {
    serialize(out, provider);
  }
}
