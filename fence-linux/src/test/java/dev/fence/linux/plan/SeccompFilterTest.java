package dev.fence.linux.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SeccompFilterTest {
  private static final int KILL_PROCESS = 0x80000000;
  private static final int AUDIT_ARCH_I386 = 0x40000003;
  private static final int X32_BIT = 0x40000000;
  private static final HostCapabilities BARE =
      new HostCapabilities(null, false, 1, true, false, false);

  @ParameterizedTest
  @EnumSource
  void compiledProgramSaysWhatTheTableSays(Arch arch) {
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      Set<Trap> traps = EnumSet.allOf(Trap.class);
      traps.removeIf(trap -> random.nextInt(3) == 0);
      HostCapabilities host =
          new HostCapabilities(
              random.nextBoolean() ? "bwrap" : null,
              false,
              1 + random.nextInt(10),
              true,
              random.nextBoolean(),
              false);
      Map<Syscall, List<Bpf.Clause>> table = SeccompFilter.table(host, random.nextBoolean(), traps);
      byte[] program = Bpf.compile(arch, table);
      Map<Integer, List<Bpf.Clause>> byNumber = new HashMap<>();
      table.forEach((call, clauses) -> byNumber.put(call.number(arch), clauses));
      for (int number = 0; number <= Syscall.LAST_REVIEWED; number++) {
        List<Bpf.Clause> clauses = byNumber.getOrDefault(number, List.of());
        for (int sample = 0; sample <= 4 * clauses.size(); sample++) {
          ByteBuffer data = data(arch.audit, number);
          if (sample > 0) {
            for (Bpf.Test test : clauses.get(random.nextInt(clauses.size())).tests()) {
              data.putInt(test.offset(), random.nextInt(4) == 0 ? random.nextInt() : test.value());
            }
          }
          assertThat(run(program, data))
              .as("call %d, round %d", number, round)
              .isEqualTo(expected(clauses, data));
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void foreignAndUnknownCallsAreRefused(Arch arch) {
    byte[] program = Bpf.compile(arch, SeccompFilter.table(BARE, false, Set.of()));

    assertThat(run(program, data(arch.audit, Syscall.READ.number(arch)))).isEqualTo(Bpf.ALLOW);
    assertThat(run(program, data(AUDIT_ARCH_I386, 3))).isEqualTo(KILL_PROCESS);
    assertThat(run(program, data(arch.audit, X32_BIT))).isEqualTo(Bpf.errno(Errno.ENOSYS));
    assertThat(run(program, data(arch.audit, Syscall.LAST_REVIEWED + 1)))
        .isEqualTo(Bpf.errno(Errno.ENOSYS));
  }

  @ParameterizedTest
  @EnumSource
  void bitsThatTheKernelIgnoresDoNotHideARequest(Arch arch) {
    byte[] program = Bpf.compile(arch, SeccompFilter.table(BARE, false, Set.of()));
    ByteBuffer typing =
        data(arch.audit, Syscall.IOCTL.number(arch)).putLong(24, (1L << 32) | Ioctl.TIOCSTI);

    assertThat(run(program, typing)).isEqualTo(Bpf.errno(Errno.EPERM));
  }

  @Test
  void onlyTheWholeCookieLetsAMessagePass() {
    byte[] program =
        Bpf.compile(Arch.X86_64, SeccompFilter.table(BARE, false, Set.of(Trap.SOCKETS)));
    ByteBuffer send = data(Arch.X86_64.audit, Syscall.SENDMSG.number(Arch.X86_64));

    assertThat(run(program, send.putLong(40, SeccompFilter.COOKIE))).isEqualTo(Bpf.ALLOW);
    assertThat(run(program, send.putLong(40, SeccompFilter.COOKIE ^ 1))).isEqualTo(Bpf.NOTIFY);
    assertThat(run(program, send.putLong(40, SeccompFilter.COOKIE ^ (1L << 40))))
        .isEqualTo(Bpf.NOTIFY);
  }

  private static ByteBuffer data(int arch, int number) {
    return ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN).putInt(0, number).putInt(4, arch);
  }

  private static int expected(List<Bpf.Clause> clauses, ByteBuffer data) {
    return clauses.stream()
        .filter(c -> c.tests().stream().allMatch(t -> t.passes(data.getInt(t.offset()))))
        .mapToInt(Bpf.Clause::verdict)
        .findFirst()
        .orElse(Bpf.ALLOW);
  }

  private static int run(byte[] program, ByteBuffer data) {
    ByteBuffer code = ByteBuffer.wrap(program).order(ByteOrder.LITTLE_ENDIAN);
    int accumulator = 0;
    while (true) {
      int operation = code.getShort();
      int ifTrue = code.get() & 0xff;
      int ifFalse = code.get() & 0xff;
      int operand = code.getInt();
      int skip = 0;
      switch (operation) {
        case 0x20 -> accumulator = data.getInt(operand);
        case 0x54 -> accumulator &= operand;
        case 0x05 -> skip = operand;
        case 0x15 -> skip = accumulator == operand ? ifTrue : ifFalse;
        case 0x35 -> skip = Integer.compareUnsigned(accumulator, operand) >= 0 ? ifTrue : ifFalse;
        case 0x06 -> {
          return operand;
        }
        default -> throw new AssertionError("unknown instruction " + operation);
      }
      code.position(code.position() + 8 * skip);
    }
  }
}
