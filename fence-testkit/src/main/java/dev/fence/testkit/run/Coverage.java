package dev.fence.testkit.run;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Brings a fork's JaCoCo coverage into this JVM's agent, which writes it wherever it was told to.
 * The fork gets no access to that file, where it could spoil the coverage of all other tests.
 */
final class Coverage {
  private static final Pattern AGENT =
      Pattern.compile("(-javaagent:[^=]*jacoco[^=/]*\\.jar)(?:=(.*))?", Pattern.DOTALL);
  private static final Pattern NEXT_OPTION = Pattern.compile(",(?=[a-zA-Z0-9_-]+=)");
  private static final Pattern DESTINATION =
      Pattern.compile("(destfile|append|output|address|port|jmx|dumponexit|classdumpdir)=.*");

  // The blocks of JaCoCo's execution data.
  private static final int HEADER = 0x01;
  private static final int SESSION = 0x10;
  private static final int CLASS = 0x11;
  private static final int MAX_PROBES = 1 << 22;

  private Coverage() {}

  /** Returns the option, changed to write this file if it starts JaCoCo's agent. */
  static String redirected(String option, Path file) {
    Matcher agent = AGENT.matcher(option);
    if (!agent.matches()) {
      return option;
    }
    List<String> settings = new ArrayList<>(List.of("destfile=" + file));
    if (agent.group(2) != null) {
      NEXT_OPTION
          .splitAsStream(agent.group(2))
          .filter(setting -> !setting.isEmpty() && !DESTINATION.matcher(setting).matches())
          .forEach(settings::add);
    }
    return agent.group(1) + "=" + String.join(",", settings);
  }

  /** Adds what a fork wrote. No process of the fork may live, or it could swap the file. */
  static void merge(Path file) throws IOException {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      Object agent =
          Class.forName("org.jacoco.agent.rt.RT", true, ClassLoader.getSystemClassLoader())
              .getMethod("getAgent")
              .invoke(null);
      Object data = agent.getClass().getMethod("getData").invoke(agent);
      for (int block = in.read(); block >= 0; block = in.read()) {
        switch (block) {
          case HEADER -> in.skipNBytes(Integer.BYTES);
          case SESSION -> in.skipNBytes(in.readUnsignedShort() + 2L * Long.BYTES);
          case CLASS -> mergeClass(in, data);
          default -> throw new IOException("The fork's coverage has an unknown block " + block);
        }
      }
    } catch (EOFException cutShort) {
      // The fork was killed while it wrote. The classes before that still count.
    } catch (ReflectiveOperationException e) {
      throw new IOException("JaCoCo's agent did not take the fork's coverage", e);
    }
  }

  private static void mergeClass(DataInputStream in, Object data)
      throws IOException, ReflectiveOperationException {
    long id = in.readLong();
    String name = in.readUTF();
    int count = readVarInt(in);
    if (count < 0 || count > MAX_PROBES) {
      throw new IOException("The fork's coverage gives a class " + count + " probes");
    }
    BitSet hit = BitSet.valueOf(in.readNBytes((count + 7) / 8)).get(0, count);
    Object entry =
        data.getClass()
            .getMethod("getExecutionData", Long.class, String.class, int.class)
            .invoke(data, id, name, count);
    boolean[] probes = (boolean[]) entry.getClass().getMethod("getProbes").invoke(entry);
    hit.stream().forEach(probe -> probes[probe] = true);
  }

  private static int readVarInt(DataInputStream in) throws IOException {
    int value = 0;
    for (int shift = 0; ; shift += 7) {
      int part = in.readUnsignedByte();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) {
        return value;
      }
    }
  }
}
