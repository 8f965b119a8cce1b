package dev.fence.linux.launcher;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.text.Text;
import java.util.List;

/**
 * The descriptors of this JVM that a command gets beside its streams, as descriptors.c takes them.
 */
public final class KeptDescriptors {
  private final List<Integer> numbers;

  /**
   * Checks the descriptors.
   *
   * @throws SandboxException if one is not open, or would lead to the host's files
   */
  public KeptDescriptors(List<Integer> numbers) {
    this.numbers = numbers;
    for (int number : numbers) {
      Fs.Status status = Fs.status(Fs.pathOf(number));
      if (status == null) {
        throw Text.invalid("descriptor", "" + number, "it is not open; open it first");
      }
      int flags =
          Integer.parseInt(Proc.field(Fs.read("/proc/self/fdinfo/" + number), "flags:", "0"), 8);
      if (status.isFolder() || (flags & Fs.O_PATH) != 0) {
        throw Text.invalid(
            "descriptor",
            "" + number,
            "it is a folder or a bare path, which would lead past the file rules; grant the path instead");
      }
    }
  }

  /** Tells the launcher how many will follow the plan. */
  public void announceIn(LaunchPlan plan) {
    if (!numbers.isEmpty()) {
      plan.add(LaunchPlan.Tag.DESCRIPTORS, numbers.size());
    }
  }

  /** Sends them. If that fails the launcher is hung up on, and the command does not start. */
  public void send(Control control) {
    if (!numbers.stream()
        .allMatch(number -> control.send(Control.Type.DESCRIPTOR, number, 0, number))) {
      control.hangUp();
    }
  }
}
