package dev.fence.config.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence.config.Account;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/**
 * Gives a private home the user's git identity, and those tool settings that hold no password.
 * Commands can leave links there, so nothing that exists is written to or through.
 */
final class HomeSeed {
  private static final List<String> TOOL_SETTINGS =
      List.of(
          ".npmrc", ".config/pip/pip.conf", ".pip/pip.conf", ".m2/settings.xml", ".tool-versions");

  private final Path folder;
  private final Account account;

  HomeSeed(String folder, Account account) {
    this.folder = PathText.toPath(folder);
    this.account = account;
  }

  void plant() {
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException e) {
      String why = e instanceof FileAlreadyExistsException ? "a file is in its way" : e.toString();
      throw Text.invalid(
          "private home", PathText.of(folder), why + "; name a folder that you can write");
    }
    if (Files.exists(folder.resolve(".gitconfig"), LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    try {
      ToolSettings own = new ToolSettings(account);
      for (String name : TOOL_SETTINGS) {
        Path real = account.file("~/" + name);
        Path top = folder.resolve(Path.of(name).getName(0));
        if (Files.isRegularFile(real)
            && !own.holdsSecret("~/" + name)
            && Files.notExists(top, LinkOption.NOFOLLOW_LINKS)) {
          Files.createDirectories(folder.resolve(name).getParent());
          Files.write(folder.resolve(name), Files.readAllBytes(real), CREATE_NEW);
        }
      }
      Files.writeString(folder.resolve(".gitconfig"), identity(), CREATE_NEW);
    } catch (FileAlreadyExistsException byAnotherSandbox) {
      // That one plants the same.
    } catch (IOException e) {
      throw Text.invalid("private home", PathText.of(folder), "it cannot be prepared: " + e);
    }
  }

  /** The rest of git's settings may hold tokens, and names keys and files that are hidden. */
  private String identity() {
    StringBuilder section = new StringBuilder();
    for (String key : List.of("name", "email")) {
      String value = askGit("user." + key).replace("\\", "\\\\").replace("\"", "\\\"");
      if (!value.isEmpty()) {
        section.append('\t').append(key).append(" = \"").append(value).append("\"\n");
      }
    }
    return section.isEmpty() ? "" : "[user]\n" + section;
  }

  private String askGit(String key) {
    ProcessBuilder git =
        new ProcessBuilder("git", "config", "--get", key)
            .directory(Path.of("/").toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    git.environment().put("HOME", account.home());
    try {
      Process process = git.start();
      process.getOutputStream().close();
      try (InputStream out = process.getInputStream()) {
        return new String(out.readAllBytes(), UTF_8).strip().replace('\n', ' ');
      }
    } catch (IOException noGit) {
      return "";
    }
  }
}
