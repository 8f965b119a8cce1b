package dev.fence.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.algorithm.DiffAlgorithmListener;
import com.github.difflib.patch.ChangeDelta;
import com.github.difflib.patch.Chunk;
import com.github.difflib.patch.Patch;
import dev.fence.journal.Difference.Side;
import dev.fence.text.PathText;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.zip.DeflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Writes the change of one path as {@code git diff --binary} would, for {@code git apply}. */
final class GitPatch {
  private static final int CONTEXT = 3;

  /** The search takes time and memory by the square of this. Past it, all lines are replaced. */
  private static final int MAX_EDITS = 5000;

  private static final int BYTES_PER_LINE = 52;
  private static final String BASE_85 =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

  private GitPatch() {}

  /** Returns nothing for what git does not record: folders, FIFOs, times and attributes. */
  static String of(String name, @Nullable Side was, @Nullable Side is) {
    Side before = mode(was) == null ? null : was;
    Side after = mode(is) == null ? null : is;
    if (before == null && after == null) {
      return "";
    }
    if (before != null && after != null && before.status.type() != after.status.type()) {
      return of(name, before, null) + of(name, null, after);
    }
    String modes = "";
    if (before == null) {
      modes = "new file mode " + mode(after) + "\n";
    } else if (after == null) {
      modes = "deleted file mode " + mode(before) + "\n";
    } else if (!String.valueOf(mode(before)).equals(mode(after))) {
      modes = "old mode " + mode(before) + "\nnew mode " + mode(after) + "\n";
    }
    String rest = modes + body(name, before, after);
    return rest.isEmpty()
        ? ""
        : "diff --git " + quoted("a/" + name) + " " + quoted("b/" + name) + "\n" + rest;
  }

  private static String body(String name, @Nullable Side before, @Nullable Side after) {
    byte[] old = before == null ? new byte[0] : before.contents();
    byte[] now = after == null ? new byte[0] : after.contents();
    String from = before == null ? "/dev/null" : quoted("a/" + name);
    String to = after == null ? "/dev/null" : quoted("b/" + name);
    if (old == null || now == null) {
      return "Binary files " + from + " and " + to + " differ\n";
    }
    if (Arrays.equals(old, now)) {
      return "";
    }
    if (!isText(old) || !isText(now)) {
      String index =
          objectId(before == null ? null : old) + ".." + objectId(after == null ? null : now);
      return "index " + index + "\nGIT binary patch\n" + literal(now) + literal(old);
    }
    // The tab tells where a name with spaces ends.
    String end = name.contains(" ") ? "\t\n" : "\n";
    return "--- " + from + end + "+++ " + to + end + hunks(lines(old), lines(now));
  }

  private static @Nullable String mode(@Nullable Side side) {
    if (side == null || !(side.status.isFile() || side.status.isSymlink())) {
      return null;
    }
    if (side.status.isSymlink()) {
      return "120000";
    }
    return (side.status.mode() & 0100) == 0 ? "100644" : "100755";
  }

  /** Text in another encoding counts as binary, since a string could not carry its bytes. */
  private static boolean isText(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.indexOf(0) < 0 && Arrays.equals(bytes, text.getBytes(UTF_8));
  }

  /** Each line keeps its end, so that a missing or changed one is a difference. */
  private static List<String> lines(byte[] bytes) {
    return bytes.length == 0 ? List.of() : List.of(new String(bytes, UTF_8).split("(?<=\n)", 0));
  }

  private static String hunks(List<String> old, List<String> now) {
    List<String> lines =
        UnifiedDiffUtils.generateUnifiedDiff("", "", old, patch(old, now), CONTEXT);
    StringBuilder out = new StringBuilder();
    for (String line : lines.subList(2, lines.size())) {
      if (line.startsWith("@@")) {
        // An empty side starts at line 0.
        out.append(line.replaceAll("([-+])1,0 ", "$10,0 ")).append('\n');
      } else {
        out.append(line).append(line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
      }
    }
    return out.toString();
  }

  private static Patch<String> patch(List<String> old, List<String> now) {
    try {
      return DiffUtils.diff(old, now, new EditLimit());
    } catch (CancellationException tooManyEdits) {
      Patch<String> whole = new Patch<>();
      whole.addDelta(new ChangeDelta<>(new Chunk<>(0, old), new Chunk<>(0, now)));
      return whole;
    }
  }

  private static final class EditLimit implements DiffAlgorithmListener {
    @Override
    public void diffStart() {}

    @Override
    public void diffStep(int edits, int most) {
      if (edits > MAX_EDITS) {
        throw new CancellationException();
      }
    }

    @Override
    public void diffEnd() {}
  }

  private static String objectId(byte @Nullable [] contents) {
    if (contents == null) {
      return "0".repeat(40);
    }
    try {
      MessageDigest sha = MessageDigest.getInstance("SHA-1");
      sha.update(("blob " + contents.length + "\0").getBytes(US_ASCII));
      return HexFormat.of().formatHex(sha.digest(contents));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-1", e);
    }
  }

  /** Deflates, and writes lines of base 85 that each start with a letter for their length. */
  private static String literal(byte[] contents) {
    StringBuilder out = new StringBuilder("literal " + contents.length + "\n");
    try (InputStream in = new DeflaterInputStream(new ByteArrayInputStream(contents))) {
      for (byte[] line = in.readNBytes(BYTES_PER_LINE);
          line.length > 0;
          line = in.readNBytes(BYTES_PER_LINE)) {
        out.append((char) (line.length <= 26 ? 'A' + line.length - 1 : 'a' + line.length - 27));
        for (int at = 0; at < line.length; at += 4) {
          long group = 0;
          for (int i = at; i < at + 4; i++) {
            group = (group << 8) | (i < line.length ? line[i] & 0xff : 0);
          }
          for (long place = 85L * 85 * 85 * 85; place > 0; place /= 85) {
            out.append(BASE_85.charAt((int) (group / place % 85)));
          }
        }
        out.append('\n');
      }
    } catch (IOException inMemory) {
      throw new UncheckedIOException(inMemory);
    }
    return out.append('\n').toString();
  }

  private static String quoted(String name) {
    StringBuilder out = new StringBuilder();
    for (byte b : PathText.encode(name)) {
      if (b == '"' || b == '\\') {
        out.append('\\').append((char) b);
      } else if (b < ' ' || b == 0x7f) {
        out.append(String.format("\\%03o", b & 0xff));
      } else {
        out.append((char) b);
      }
    }
    return name.contentEquals(out) ? name : "\"" + out + "\"";
  }
}
