package dev.fence.linux.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Sends the input over a socket pair. It is a message, the end, or of an unknown type. */
public final class ControlFuzzer {
  private static final int MESSAGE_SIZE = 256;

  private ControlFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    receive(input);
    receive(Arrays.copyOf(input, MESSAGE_SIZE));
  }

  private static void receive(byte[] packet) {
    int[] ends = Net.pair(Net.SOCK_SEQPACKET);
    try (Control control = new Control(ends[0]);
        Arena arena = Arena.open()) {
      long part = arena.longs(arena.bytes(packet), packet.length);
      long header = arena.longs(0, 0, part, 1, 0, 0, 0);
      assertThat(Sys.call(Syscall.SENDMSG, ends[1], header, 0, 0)).isEqualTo(packet.length);

      Control.Message message;
      try {
        message = control.receive();
      } catch (IndexOutOfBoundsException unknownType) {
        // The session kills the command when serving it throws.
        int type = ByteBuffer.wrap(packet).order(ByteOrder.nativeOrder()).getInt();
        assertThat(type < 1 || type > Control.Type.values().length).isTrue();
        return;
      }
      if (message != null) {
        assertThat(packet.length).isGreaterThanOrEqualTo(MESSAGE_SIZE);
        assertThat(message.fd()).isEqualTo(-1);
        assertThat(message.sender()).isEqualTo(ProcessHandle.current().pid());
        assertThat(message.text()).doesNotContain("\0");
      }
    } finally {
      Sys.close(ends[1]);
    }
  }
}
