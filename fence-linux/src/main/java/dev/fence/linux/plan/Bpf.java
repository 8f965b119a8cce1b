package dev.fence.linux.plan;

import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Compiles a table of calls and verdicts into a seccomp filter. */
final class Bpf {
  static final int ALLOW = 0x7fff0000;
  static final int NOTIFY = 0x7fc00000;
  private static final int RET_ERRNO = 0x00050000;
  private static final int KILL_PROCESS = 0x80000000;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int JUMP = 0x05;
  private static final int JEQ = 0x15;
  private static final int JGE = 0x35;
  private static final int RETURN = 0x06;
  private static final int NR_OFFSET = 0;
  private static final int ARCH_OFFSET = 4;
  private static final int ARGS_OFFSET = 16;
  private static final int LEAF_SIZE = 4;

  /**
   * A test of 32 bits of an argument. The kernel ignores the upper half of an int, and so do we.
   */
  record Test(int offset, int mask, int value, boolean equal) {}

  /** A verdict that applies if all tests pass. */
  record Clause(int verdict, List<Test> tests) {}

  private record Instruction(int code, int ifTrue, int ifFalse, int operand) {
    static Instruction of(int code, int operand) {
      return new Instruction(code, 0, 0, operand);
    }
  }

  private Bpf() {}

  static int errno(int number) {
    return RET_ERRNO | number;
  }

  static Test is(int arg, int value) {
    return masked(arg, -1, value);
  }

  static Test isNot(int arg, int value) {
    return new Test(ARGS_OFFSET + 8 * arg, -1, value, false);
  }

  static Test masked(int arg, int mask, int value) {
    return new Test(ARGS_OFFSET + 8 * arg, mask, value, true);
  }

  static Test hasAny(int arg, int bits) {
    return new Test(ARGS_OFFSET + 8 * arg, bits, 0, false);
  }

  static Test upperHalfIs(int arg, int value) {
    return new Test(ARGS_OFFSET + 8 * arg + 4, -1, value, true);
  }

  /** Compiles a table. The first clause that applies decides, and by default a call is allowed. */
  static byte[] compile(Arch arch, Map<Syscall, List<Clause>> table) {
    NavigableMap<Integer, List<Clause>> byNumber = new TreeMap<>();
    table.forEach((call, clauses) -> byNumber.put(call.number(arch), clauses));
    byNumber.remove(-1);
    List<Instruction> program = new ArrayList<>();
    program.add(Instruction.of(LOAD, ARCH_OFFSET));
    program.add(new Instruction(JEQ, 1, 0, arch.audit));
    program.add(Instruction.of(RETURN, KILL_PROCESS));
    program.add(Instruction.of(LOAD, NR_OFFSET));
    program.add(new Instruction(JGE, 0, 1, Syscall.LAST_REVIEWED + 1)); // x32 numbers too
    program.add(Instruction.of(RETURN, errno(Errno.ENOSYS)));
    program.addAll(search(byNumber));
    ByteBuffer out = ByteBuffer.allocate(program.size() * 8).order(ByteOrder.LITTLE_ENDIAN);
    for (Instruction step : program) {
      out.putShort((short) step.code)
          .put((byte) step.ifTrue)
          .put((byte) step.ifFalse)
          .putInt(step.operand);
    }
    return out.array();
  }

  private static List<Instruction> search(NavigableMap<Integer, List<Clause>> calls) {
    List<Instruction> code = new ArrayList<>();
    if (calls.size() <= LEAF_SIZE) {
      calls.forEach(
          (number, clauses) -> {
            List<Instruction> body = decide(clauses);
            if (body.size() > 0xff) {
              throw new IllegalArgumentException("Too many clauses for call " + number);
            }
            code.add(new Instruction(JEQ, 0, body.size(), number));
            code.addAll(body);
          });
      code.add(Instruction.of(RETURN, ALLOW));
      return code;
    }
    int pivot = new ArrayList<>(calls.keySet()).get(calls.size() / 2);
    List<Instruction> lower = search(calls.headMap(pivot, false));
    if (lower.size() <= 0xff) {
      code.add(new Instruction(JGE, lower.size(), 0, pivot));
    } else {
      code.add(new Instruction(JGE, 0, 1, pivot));
      code.add(Instruction.of(JUMP, lower.size()));
    }
    code.addAll(lower);
    code.addAll(search(calls.tailMap(pivot, true)));
    return code;
  }

  private static List<Instruction> decide(List<Clause> clauses) {
    List<Instruction> code = new ArrayList<>();
    for (Clause clause : clauses) {
      Deque<Instruction> rest = new ArrayDeque<>(List.of(Instruction.of(RETURN, clause.verdict)));
      for (Test test : clause.tests) {
        int skip = rest.size();
        rest.addFirst(
            new Instruction(JEQ, test.equal ? 0 : skip, test.equal ? skip : 0, test.value));
        if (test.mask != -1) {
          rest.addFirst(Instruction.of(AND, test.mask));
        }
        rest.addFirst(Instruction.of(LOAD, test.offset));
      }
      code.addAll(rest);
      if (clause.tests.isEmpty()) {
        return code;
      }
    }
    code.add(Instruction.of(RETURN, ALLOW));
    return code;
  }
}
