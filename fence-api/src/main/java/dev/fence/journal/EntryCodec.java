package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.text.PathText;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Entries as bytes. It is not JSON, since loading Databind would double the time of a launch. */
final class EntryCodec {
  private EntryCodec() {}

  static void write(Entry entry, DataOutput out) throws IOException {
    if (entry instanceof Entry.Name name) {
      begin(out, 'N', name.path());
      writeSaved(out, name.was());
    } else if (entry instanceof Entry.Touched touched) {
      begin(out, 'T', touched.path());
    } else if (entry instanceof Entry.Settled settled) {
      begin(out, 'S', settled.path());
      writeStatus(out, settled.status());
    } else if (entry instanceof Entry.Altered altered) {
      begin(out, 'A', "");
      writeSaved(out, altered.was());
    } else if (entry instanceof Entry.Copy copy) {
      begin(out, 'C', copy.blob());
      writeId(out, copy.id());
      out.writeLong(copy.size());
    } else if (entry instanceof Entry.Kept kept) {
      begin(out, 'K', "");
      writeId(out, kept.id());
    } else if (entry instanceof Entry.Foreign foreign) {
      begin(out, 'F', foreign.path());
    } else if (entry instanceof Entry.Retired retired) {
      begin(out, 'G', "");
      writeId(out, retired.id());
    } else if (entry instanceof Entry.Header header) {
      begin(out, 'H', header.directory());
      out.writeInt(header.folders().size());
      for (String folder : header.folders()) {
        writeText(out, folder);
      }
    } else if (entry instanceof Entry.Rewound rewound) {
      begin(out, 'R', "");
      out.writeInt(rewound.position());
      out.writeInt(rewound.replaced().size());
      for (Map.Entry<FileId, FileId> replaced : rewound.replaced().entrySet()) {
        writeId(out, replaced.getKey());
        writeId(out, replaced.getValue());
      }
    } else if (entry instanceof Entry.Baseline baseline) {
      begin(out, 'B', baseline.path());
      writeSaved(out, baseline.was());
      writeText(out, baseline.blob());
    } else if (entry instanceof Entry.Watching watching) {
      begin(out, 'W', "");
      out.writeBoolean(watching.on());
    } else if (entry instanceof Entry.Scanned) {
      begin(out, 'V', "");
    } else {
      begin(out, 'U', "");
    }
  }

  static Entry read(DataInput in) throws IOException {
    int tag = in.readByte();
    String text = readText(in);
    return switch (tag) {
      case 'N' -> new Entry.Name(text, readSaved(in));
      case 'T' -> new Entry.Touched(text);
      case 'S' -> new Entry.Settled(text, readStatus(in));
      case 'A' -> new Entry.Altered(Objects.requireNonNull(readSaved(in)));
      case 'C' -> new Entry.Copy(readId(in), text, in.readLong());
      case 'K' -> new Entry.Kept(readId(in));
      case 'F' -> new Entry.Foreign(text);
      case 'G' -> new Entry.Retired(readId(in));
      case 'H' -> new Entry.Header(text, readTexts(in));
      case 'R' -> new Entry.Rewound(in.readInt(), readReplaced(in));
      case 'B' -> new Entry.Baseline(text, readSaved(in), readText(in));
      case 'W' -> new Entry.Watching(in.readBoolean());
      case 'U' -> new Entry.Undoing();
      case 'V' -> new Entry.Scanned();
      default -> throw new IOException("it has an entry of an unknown kind");
    };
  }

  private static void begin(DataOutput out, char tag, String text) throws IOException {
    out.writeByte(tag);
    writeText(out, text);
  }

  private static void writeText(DataOutput out, String text) throws IOException {
    byte[] bytes = PathText.encode(text);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static String readText(DataInput in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return PathText.decode(bytes);
  }

  private static List<String> readTexts(DataInput in) throws IOException {
    List<String> texts = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      texts.add(readText(in));
    }
    return texts;
  }

  private static Map<FileId, FileId> readReplaced(DataInput in) throws IOException {
    Map<FileId, FileId> replaced = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      replaced.put(readId(in), readId(in));
    }
    return replaced;
  }

  private static void writeId(DataOutput out, FileId id) throws IOException {
    out.writeLong(id.device());
    out.writeLong(id.inode());
    out.writeLong(id.born());
  }

  private static FileId readId(DataInput in) throws IOException {
    return new FileId(in.readLong(), in.readLong(), in.readLong());
  }

  private static void writeStatus(DataOutput out, @Nullable Status status) throws IOException {
    out.writeBoolean(status != null);
    if (status != null) {
      writeId(out, status.id());
      out.writeBoolean(status.lasting());
      out.writeInt(status.mode());
      out.writeInt(status.owner());
      out.writeInt(status.group());
      out.writeInt(status.links());
      out.writeLong(status.size());
      out.writeLong(status.modified());
      out.writeLong(status.changed());
      writeText(out, status.target());
    }
  }

  private static @Nullable Status readStatus(DataInput in) throws IOException {
    if (!in.readBoolean()) {
      return null;
    }
    return new Status(
        readId(in),
        in.readBoolean(),
        in.readInt(),
        in.readInt(),
        in.readInt(),
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        readText(in));
  }

  private static void writeSaved(DataOutput out, @Nullable Saved saved) throws IOException {
    writeStatus(out, saved == null ? null : saved.status());
    if (saved != null) {
      out.writeInt(saved.attributes().size());
      for (Map.Entry<String, String> attribute : saved.attributes().entrySet()) {
        writeText(out, attribute.getKey());
        writeText(out, attribute.getValue());
      }
    }
  }

  private static @Nullable Saved readSaved(DataInput in) throws IOException {
    Status status = readStatus(in);
    if (status == null) {
      return null;
    }
    Map<String, String> attributes = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      attributes.put(readText(in), readText(in));
    }
    return new Saved(status, attributes);
  }
}
