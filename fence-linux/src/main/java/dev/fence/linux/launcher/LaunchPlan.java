package dev.fence.linux.launcher;

import dev.fence.text.PathText;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The launcher's instructions, in the form that plan.c reads. */
public final class LaunchPlan {
  /** In the order of enum item_tag. */
  public enum Tag {
    WRAPPER_ARG,
    OWN_NETWORK,
    PROXY_PORT,
    DNS,
    LANDLOCK,
    LANDLOCK_PATH,
    BROKER_PATH,
    COMMAND_LANDLOCK,
    BROKER,
    FILTER,
    COOKIE,
    RLIMIT,
    CAPABILITIES,
    PROGRAM,
    ARG,
    ENV,
    DIRECTORY,
    CGROUP,
    TEMP_FOLDER,
    READ_ONLY,
    TERMINAL,
    ADOPT_TERMINAL,
    SESSION,
    JOIN,
    SESSION_TEMP,
    STAGE,
    KEEP_JOBS,
    DESCRIPTORS,
    FOLDER
  }

  private static final int HEADER_SIZE = 16;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  @SuppressWarnings("EnumOrdinal") // The order is the protocol.
  public void add(Tag tag, long value, byte[] data) {
    ByteBuffer item =
        ByteBuffer.allocate(HEADER_SIZE + ((data.length + 8) & ~7)).order(ByteOrder.nativeOrder());
    out.writeBytes(
        item.putInt(tag.ordinal() + 1).putInt(data.length).putLong(value).put(data).array());
  }

  public void add(Tag tag, long value) {
    add(tag, value, new byte[0]);
  }

  public void add(Tag tag, String text) {
    add(tag, 0, PathText.encode(text));
  }

  public void addLimit(int resource, long limit) {
    addLimit(resource, limit, limit);
  }

  public void addLimit(int resource, long soft, long hard) {
    add(
        Tag.RLIMIT,
        resource,
        ByteBuffer.allocate(16).order(ByteOrder.nativeOrder()).putLong(soft).putLong(hard).array());
  }

  public byte[] toBytes() {
    return out.toByteArray();
  }
}
