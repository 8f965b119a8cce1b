package dev.fence.spi;

import dev.fence.rules.command.Exec;
import dev.fence.rules.command.Ruling;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/** Decides about each program that a command's processes execute. */
public interface ExecJudge {
  /**
   * Judges an exec without blocking. The future is complete unless somebody is being asked, and
   * never fails.
   *
   * @param pid gives the id of the calling process, during this call only
   */
  CompletableFuture<Ruling> judge(Exec exec, LongSupplier pid);

  /**
   * Returns the names of the programs that it has to be asked about, with {@code *} for any text.
   * An exec is allowed unasked if none fits the last name of its path, its real path or {@code
   * argv[0]}.
   */
  default Set<String> programsToJudge() {
    return Set.of("*");
  }
}
