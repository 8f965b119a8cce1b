package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/**
 * What stays readable under {@code defaultDenyRead}: the system's own files and the running JDK.
 */
final class SystemPaths {
  private static final List<String> FOLDERS =
      List.of(
          "/usr",
          "/bin",
          "/sbin",
          "/lib",
          "/lib32",
          "/lib64",
          "/libx32",
          "/etc",
          "/opt",
          "/sys",
          "/nix/store",
          "/run/current-system",
          "/etc/resolv.conf",
          "/etc/localtime",
          "/var/lib/ca-certificates",
          "/System/Library",
          "/System/Cryptexes",
          "/System/Volumes/Preboot/Cryptexes",
          "/Library/Apple",
          "/Library/Developer",
          "/Library/Frameworks",
          "/Library/Java",
          "/Library/Preferences/com.apple.dt.Xcode.plist",
          "/Applications/Xcode.app",
          "/private/var/db/dyld",
          "/private/var/db/timezone",
          "/private/var/select");

  /** Where versions of {@code xcode-select} note their choice. */
  private static final List<String> XCODE_LINKS =
      List.of("/private/var/select/developer_dir", "/private/var/db/xcode_select_link");

  private SystemPaths() {}

  /** Returns the whole bundle that a link leads into, since /usr/bin/git loads from all over it. */
  static Stream<String> selectedXcode(String link) {
    String tools = RealPath.onHost("/", link).path();
    return tools.endsWith(".app/Contents/Developer")
        ? Stream.of(PathText.parent(PathText.parent(tools)))
        : Stream.empty();
  }

  static List<PathRule> rules() {
    return Stream.of(
            FOLDERS.stream(),
            XCODE_LINKS.stream().flatMap(SystemPaths::selectedXcode),
            Stream.of(System.getProperty("java.home")))
        .flatMap(paths -> paths)
        .filter(path -> Files.exists(PathText.toPath(path)))
        .map(path -> PathRule.literal("default (system paths)", path))
        .toList();
  }
}
