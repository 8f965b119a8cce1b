package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.ResolvedPath;
import dev.fence.rules.command.Exec;
import dev.fence.rules.command.Ruling;
import dev.fence.spi.ExecJudge;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Judges each exec by the command rules. */
final class ExecCalls {
  /** MAX_ARG_STRLEN, and the most that the kernel takes in all. */
  private static final int MAX_ARGUMENT = 128 << 10;

  private static final int MAX_TOTAL = 6 << 20;

  private static final long CALLER_CHECK_MILLIS = 50;

  private final ExecJudge commands;

  ExecCalls(ExecJudge commands) {
    this.commands = commands;
  }

  /** Returns 0 if the program may be run. */
  long check(TrappedCall call, ResolvedPath program) {
    boolean at = call.syscall == Syscall.EXECVEAT;
    long pathAddress = call.arg(at ? 1 : 0);
    String named = pathAddress == 0 ? "" : call.path(pathAddress);
    CompletableFuture<Ruling> pending =
        commands.judge(
            new Exec(
                named.isEmpty() ? program.path() : named,
                program.path(),
                arguments(call, call.arg(at ? 2 : 1)),
                () ->
                    Objects.requireNonNullElse(
                        Fs.readLink(Fs.AT_FDCWD, call.proc("exe")).target(), ""),
                call::commandLine),
            call::process);
    Ruling ruling = await(pending, call);
    return ruling.verdict().allowed()
        ? 0
        : call.refuse(
            Violation.Kind.COMMAND, "run", ruling.command(), ruling.verdict(), Errno.EACCES);
  }

  /** A question may stay open for long after its caller has been killed. */
  private static Ruling await(CompletableFuture<Ruling> pending, TrappedCall call) {
    while (true) {
      try {
        return pending.get(CALLER_CHECK_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillOpen) {
        call.revalidate();
      } catch (InterruptedException | ExecutionException e) {
        throw new IllegalStateException("the exec could not be judged", e);
      }
    }
  }

  private static List<String> arguments(TrappedCall call, long vector) {
    List<String> argv = new ArrayList<>();
    long total = 0;
    while (vector != 0) {
      long at = vector + 8L * argv.size();
      ByteBuffer pointers =
          call.struct(at, Math.max(8, Math.min(256, TrappedCall.toPageEnd(at)) & ~7));
      while (pointers.hasRemaining()) {
        long address = pointers.getLong();
        if (address == 0) {
          return argv.isEmpty() ? List.of("") : argv;
        }
        String argument = call.string(address, MAX_ARGUMENT, Errno.E2BIG);
        argv.add(argument);
        total += argument.length() + 9;
        if (total > MAX_TOTAL) {
          throw new Errno(Errno.E2BIG);
        }
      }
    }
    return List.of("");
  }
}
