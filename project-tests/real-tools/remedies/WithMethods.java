import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;

/** Runs its arguments from Java. compare.sh puts the builder's methods in place of the comment. */
final class WithMethods {
  public static void main(String[] argv) {
    Result result = Sandbox.builder() /* GRANTS */.run(Command.of(argv).inheritIO());
    if (result.exitCode() != 0) {
      result.violations().forEach(System.err::println);
    }
    System.exit(result.exitCode());
  }
}
