package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Reduces a request's body to a digest that is the same for bodies that mean the same. */
final class BodyDigest {
  /** A longer body is compared byte by byte. */
  private static final int MAX_PARSED = 4 << 20;

  private static final Pattern STARTS_AS_JSON = Pattern.compile("\\s*[\\[{]");
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final Set<String> ignored;

  BodyDigest(Set<String> ignored) {
    this.ignored = ignored;
  }

  /** Returns the digest, which is empty for an empty body. */
  String of(InputStream body, String contentType) throws IOException {
    byte[] start = body.readNBytes(MAX_PARSED + 1);
    if (start.length == 0) {
      return "";
    }
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException everyJvmHasIt) {
      throw new IllegalStateException(everyJvmHasIt);
    }
    digest.update(start.length > MAX_PARSED ? start : canonical(start, contentType));
    new DigestInputStream(body, digest).transferTo(OutputStream.nullOutputStream());
    return HexFormat.of().formatHex(digest.digest());
  }

  private byte[] canonical(byte[] body, String contentType) {
    String bytes = new String(body, ISO_8859_1);
    // JSON is often sent under another type: curl's -d calls it a form.
    if (STARTS_AS_JSON.matcher(bytes).lookingAt()) {
      try {
        StringBuilder text = new StringBuilder();
        spell(JSON.readTree(body), text);
        return text.toString().getBytes(UTF_8);
      } catch (IOException | ArithmeticException | NumberFormatException notJson) {
        return body;
      }
    }
    if (MediaTypes.is(contentType, "application/x-www-form-urlencoded")) {
      return Parameters.canonical(Parameters.of(bytes), ignored).getBytes(ISO_8859_1);
    }
    String boundary = MediaTypes.parameter(contentType, "boundary");
    return boundary.isEmpty() ? body : bytes.replace("--" + boundary, "--").getBytes(ISO_8859_1);
  }

  private void spell(JsonNode node, StringBuilder out) {
    if (node.isObject()) {
      Map<String, JsonNode> members = new TreeMap<>();
      node.properties().forEach(member -> members.put(member.getKey(), member.getValue()));
      members.keySet().removeAll(ignored);
      out.append('{');
      members.forEach((name, value) -> spell(value, quote(name, out)));
      out.append('}');
    } else if (node.isArray()) {
      out.append('[');
      node.forEach(item -> spell(item, out));
      out.append(']');
    } else if (node.isTextual()) {
      quote(node.textValue(), out);
    } else {
      out.append(node.isNumber() ? node.decimalValue().stripTrailingZeros() : node.asText());
      out.append(',');
    }
  }

  private static StringBuilder quote(String text, StringBuilder out) {
    return out.append('"').append(text.length()).append(':').append(text);
  }
}
