package dev.fence.config.template;

import dev.fence.SandboxException;
import dev.fence.config.Account;
import dev.fence.config.json.TextFile;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Tells pnpm where its store is. Left to itself it tries a hard link from the project to the folder
 * above the store, which holds programs and is never granted. It then takes another store, and
 * offers to wipe {@code node_modules}.
 */
public final class PnpmStore {
  private static final List<String> VARIABLES =
      List.of("npm_config_store_dir", "pnpm_config_store_dir");

  private PnpmStore() {}

  /**
   * Names the store in a command's environment, if the policy grants it and the user has named
   * none. npm warns of the variable, so only a command or a project that uses pnpm gets it.
   */
  public static void nameIn(
      Map<String, String> environment, FileRules files, String directory, List<String> argv) {
    Account account = new Account(environment);
    String usual = System.getProperty("os.name").startsWith("Mac") ? "~/Library" : "~/.local/share";
    String home = account.folder("PNPM_HOME", account.folder("XDG_DATA_HOME", usual) + "/pnpm");
    String store = RealPath.onHost("/", PathText.of(account.file(home + "/store"))).path();
    if (files.checkWrite(RealPath.plain(store), FileRules.Shape.FOLDER).allowed()
        && usesPnpm(directory, argv)
        && !isNamed(account, directory)) {
      VARIABLES.forEach(name -> environment.put(name, store));
    }
  }

  private static boolean usesPnpm(String directory, List<String> argv) {
    return argv.stream().anyMatch(word -> word.contains("pnpm"))
        || upFrom(directory).anyMatch(at -> Files.exists(PathText.toPath(at + "/pnpm-lock.yaml")));
  }

  private static boolean isNamed(Account account, String directory) {
    String settings = account.folder("XDG_CONFIG_HOME", "~/.config") + "/pnpm";
    Stream<String> files =
        Stream.concat(
            Stream.of("~/.npmrc", settings + "/rc", settings + "/config.yaml"),
            upFrom(directory)
                .flatMap(at -> Stream.of(at + "/.npmrc", at + "/pnpm-workspace.yaml")));
    return account.variables().keySet().stream()
            .anyMatch(name -> VARIABLES.contains(name.toLowerCase(Locale.ROOT)))
        || files.anyMatch(file -> namesStore(account, file));
  }

  private static boolean namesStore(Account account, String file) {
    try {
      return Files.isRegularFile(account.file(file))
          && TextFile.read(account.file(file))
              .lines()
              .anyMatch(line -> line.matches("\\s*store(-d|D)ir\\b.*"));
    } catch (SandboxException unreadable) {
      return false;
    }
  }

  private static Stream<String> upFrom(String directory) {
    return Stream.iterate(directory, at -> at.length() > 1, PathText::parent);
  }
}
