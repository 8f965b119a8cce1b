package dev.fence.linux.plan;

import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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

  /** A branch reaches 255 instructions, and one more may come between it and its target. */
  private static final int MAX_BRANCH = 254;

  /**
   * A test of 32 bits of an argument. The kernel ignores the upper half of an int, and so do we.
   */
  record Test(int offset, int mask, int value, boolean ordered, boolean wanted) {
    /** Returns whether an argument passes. An ordered test asks "at least", and others "equal". */
    boolean passes(int argument) {
      int order = Integer.compareUnsigned(argument & mask, value);
      return (ordered ? order >= 0 : order == 0) == wanted;
    }
  }

  /** A verdict that applies if all tests pass. */
  record Clause(int verdict, List<Test> tests) {}

  /** Returns what tells clauses apart. A record's own equals takes a cold JVM 20 ms to link. */
  private static List<Integer> identity(List<Clause> clauses) {
    List<Integer> all = new ArrayList<>();
    for (Clause clause : clauses) {
      Collections.addAll(all, clause.verdict, clause.tests.size());
      for (Test test : clause.tests) {
        Collections.addAll(
            all, test.offset, test.mask, test.value, test.ordered ? 1 : 0, test.wanted ? 1 : 0);
      }
    }
    return all;
  }

  private record Instruction(int code, int ifTrue, int ifFalse, int operand) {}

  private record Run(int first, List<Clause> clauses) {}

  // Jumps go only forwards, so the program is written from its end, and every target is known.
  private final List<Instruction> reversed = new ArrayList<>();
  private final Map<Integer, Integer> verdicts = new HashMap<>();
  private final Map<List<Integer>, Integer> decisions = new HashMap<>();

  private Bpf() {}

  static int errno(int number) {
    return RET_ERRNO | number;
  }

  static Test is(int arg, int value) {
    return masked(arg, -1, value);
  }

  static Test isNot(int arg, int value) {
    return new Test(ARGS_OFFSET + 8 * arg, -1, value, false, false);
  }

  static Test masked(int arg, int mask, int value) {
    return new Test(ARGS_OFFSET + 8 * arg, mask, value, false, true);
  }

  static Test hasAny(int arg, int bits) {
    return new Test(ARGS_OFFSET + 8 * arg, bits, 0, false, false);
  }

  static Test upperHalfIs(int arg, int value) {
    return new Test(ARGS_OFFSET + 8 * arg + 4, -1, value, false, true);
  }

  static Test atLeast(int arg, int unsigned) {
    return new Test(ARGS_OFFSET + 8 * arg, -1, unsigned, true, true);
  }

  static Test lessThan(int arg, int unsigned) {
    return new Test(ARGS_OFFSET + 8 * arg, -1, unsigned, true, false);
  }

  /** Returns a copy of a program with another bound in its ordered tests. */
  static byte[] withBound(byte[] program, int old, int bound) {
    ByteBuffer copy = ByteBuffer.wrap(program.clone()).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = 0; at < program.length; at += 8) {
      if (copy.getShort(at) == JGE && copy.getInt(at + 4) == old) {
        copy.putInt(at + 4, bound);
      }
    }
    return copy.array();
  }

  /**
   * Compiles a table. The first clause that applies decides, and by default a call is allowed.
   *
   * <p>The kernel translates the program at every launch, so it is kept short: a binary search over
   * runs of numbers that share a verdict, with each return and each set of clauses written once.
   */
  static byte[] compile(Arch arch, Map<Syscall, List<Clause>> table) {
    Map<Integer, List<Clause>> byNumber = new HashMap<>();
    table.forEach((call, clauses) -> byNumber.put(call.number(arch), clauses));
    // This run has no end, so it holds the x32 numbers too.
    byNumber.put(Syscall.LAST_REVIEWED + 1, List.of(new Clause(errno(Errno.ENOSYS), List.of())));
    List<Run> runs = new ArrayList<>();
    for (int number = 0; number <= Syscall.LAST_REVIEWED + 1; number++) {
      List<Clause> clauses = byNumber.getOrDefault(number, List.of());
      if (runs.isEmpty()
          || !identity(runs.get(runs.size() - 1).clauses).equals(identity(clauses))) {
        runs.add(new Run(number, clauses));
      }
    }
    Bpf program = new Bpf();
    program.search(runs);
    int ours = program.emit(LOAD, 0, 0, NR_OFFSET);
    program.branch(JEQ, arch.audit, ours, program.verdict(KILL_PROCESS));
    program.emit(LOAD, 0, 0, ARCH_OFFSET);
    ByteBuffer out =
        ByteBuffer.allocate(program.reversed.size() * 8).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = program.reversed.size() - 1; i >= 0; i--) {
      Instruction step = program.reversed.get(i);
      out.putShort((short) step.code)
          .put((byte) step.ifTrue)
          .put((byte) step.ifFalse)
          .putInt(step.operand);
    }
    return out.array();
  }

  private int search(List<Run> runs) {
    if (runs.size() == 1) {
      return decide(runs.get(0).clauses);
    }
    int middle = runs.size() / 2;
    int upper = search(runs.subList(middle, runs.size()));
    int lower = search(runs.subList(0, middle));
    return branch(JGE, runs.get(middle).first, upper, lower);
  }

  private int decide(List<Clause> clauses) {
    if (clauses.isEmpty() || clauses.get(0).tests.isEmpty()) {
      return verdict(clauses.isEmpty() ? ALLOW : clauses.get(0).verdict);
    }
    Integer known = decisions.get(identity(clauses));
    if (known != null) {
      return known;
    }
    int otherwise = decide(clauses.subList(1, clauses.size()));
    int next = verdict(clauses.get(0).verdict);
    for (Test test : clauses.get(0).tests) {
      branch(
          test.ordered ? JGE : JEQ,
          test.value,
          test.wanted ? next : otherwise,
          test.wanted ? otherwise : next);
      if (test.mask != -1) {
        emit(AND, 0, 0, test.mask);
      }
      next = emit(LOAD, 0, 0, test.offset);
    }
    decisions.put(identity(clauses), next);
    return next;
  }

  private int verdict(int value) {
    Integer known = verdicts.get(value);
    if (known == null || distanceTo(known) >= MAX_BRANCH) {
      known = emit(RETURN, 0, 0, value);
      verdicts.put(value, known);
    }
    return known;
  }

  private int branch(int code, int operand, int ifTrue, int ifFalse) {
    int nearTrue = near(ifTrue);
    int nearFalse = near(ifFalse);
    return emit(code, distanceTo(nearTrue), distanceTo(nearFalse), operand);
  }

  private int near(int target) {
    return distanceTo(target) < MAX_BRANCH ? target : emit(JUMP, 0, 0, distanceTo(target));
  }

  private int distanceTo(int target) {
    return reversed.size() - target - 1;
  }

  /** Puts an instruction before all others so far, and returns its label. */
  private int emit(int code, int ifTrue, int ifFalse, int operand) {
    reversed.add(new Instruction(code, ifTrue, ifFalse, operand));
    return reversed.size() - 1;
  }
}
