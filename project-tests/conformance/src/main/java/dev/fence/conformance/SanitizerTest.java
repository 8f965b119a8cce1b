package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Violation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** AddressSanitizer's leak check gets the little of ptrace that it needs, and nobody gets more. */
@EnabledOnOs(OS.LINUX)
final class SanitizerTest extends Conformance {
  @Test
  void aLeakIsFoundAndAProgramWithoutOnePasses() throws Exception {
    file(
        work.resolve("a.c"),
        "#include <stdlib.h>\nint main(int n, char **v) { for (int i = 1; i < n * 9 - 8; i++) malloc(7); }");
    TestHost.shell(work, "gcc -w -fsanitize=address a.c");

    Result clean = sandbox().run("./a.out");

    succeeds(clean);
    quiet(clean);
    assertThat(fails(sandbox().run("./a.out", "leak")).stderr()).contains("detected memory leaks");
  }

  @Test
  void onlyAParentInsideIsStoppedAndNothingOfItIsChanged() throws Exception {
    long decoy = startDecoy(sh("exec sleep 600")).pid();
    String program =
        """
        import ctypes, os, sys
        libc = ctypes.CDLL(None)
        def ptrace(request, pid, data=0): return libc.ptrace(request, pid, None, ctypes.c_void_p(data))
        ATTACH, DETACH, POKEDATA, SETREGSET, SEIZE = 16, 17, 5, 0x4205, 0x4206
        print(ptrace(ATTACH, os.getppid()), ptrace(ATTACH, int(sys.argv[1])), flush=True)
        libc.prctl(0x59616d61, ctypes.c_long(-1))
        if os.fork() == 0:
          parent = os.getppid()
          print(ptrace(SEIZE, parent), ptrace(ATTACH, parent))
          os.waitpid(parent, 0x40000000)
          print(ptrace(POKEDATA, parent), ptrace(SETREGSET, parent), ptrace(DETACH, parent))
        else:
          os.wait()
        """;

    Result result = sandbox().run(python(program, decoy));

    assertThat(succeeds(result)).isEqualTo("-1 -1\n-1 0\n-1 -1 0");
    assertThat(reported(result, Violation.Kind.CALL, "ptrace").count()).isEqualTo(5);
  }
}
