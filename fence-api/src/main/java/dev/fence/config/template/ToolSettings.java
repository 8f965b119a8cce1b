package dev.fence.config.template;

import dev.fence.SandboxException;
import dev.fence.config.Account;
import dev.fence.config.json.TextFile;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the mirrors and the cache folder in a build tool's settings. It reads the user's and the
 * system's, and never a project's: whoever wrote the project must not choose what it may reach.
 */
final class ToolSettings {
  static final String MAVEN_FILE = "~/.m2/settings.xml";

  private final Account account;
  private final List<String> mirrors = new ArrayList<>();
  private String cache = "";

  ToolSettings(Account account) {
    this.account = account;
  }

  /** Returns values that hold the URLs of mirrors. */
  List<String> mirrors() {
    return mirrors;
  }

  /** Returns the cache folder, or nothing if it is the usual one. */
  String cache() {
    return cache;
  }

  List<String> npmFiles() {
    String userConfig = npmVariable("userconfig");
    return List.of(userConfig.startsWith("/") ? userConfig : "~/.npmrc", "~/.yarnrc.yml");
  }

  void readNpm() {
    List<String> files = new ArrayList<>(List.of(npmVariable("globalconfig"), "/etc/npmrc"));
    files.add(installation("node") + "/etc/npmrc");
    files.addAll(npmFiles());
    for (String file : files) {
      String text = text(file);
      mirrors.addAll(find("(?m)^[ \\t]*(?:(?:@\\S+:)?registry *=|npmRegistryServer:)(.*)", text));
      find("(?m)^[ \\t]*cache *= *\"?([^\"\\r\\n]*)", text).forEach(this::setCache);
    }
    mirrors.add(npmVariable("registry"));
    mirrors.add(account.variable("YARN_NPM_REGISTRY_SERVER"));
    setCache(npmVariable("cache"));
  }

  private String npmVariable(String setting) {
    for (Map.Entry<String, String> variable : account.variables().entrySet()) {
      if (variable.getKey().equalsIgnoreCase("npm_config_" + setting)) {
        return variable.getValue();
      }
    }
    return "";
  }

  List<String> pipFiles() {
    String usual = account.folder("XDG_CONFIG_HOME", "~/.config") + "/pip/pip.conf";
    return List.of(usual, "~/.pip/pip.conf");
  }

  void readPip() {
    List<String> files = new ArrayList<>(List.of("/etc/xdg/pip/pip.conf", "/etc/pip.conf"));
    files.add("~/Library/Application Support/pip/pip.conf");
    files.addAll(pipFiles());
    files.add(account.variable("PIP_CONFIG_FILE"));
    for (String file : files) {
      String text = text(file);
      // A value goes on over the indented lines after it.
      mirrors.addAll(find("(?m)^(?:extra[-_])?index[-_]url *[=:](.*(?:\\R[ \\t]+http.*)*+)", text));
      find("(?m)^cache[-_]dir *[=:](.*)", text).forEach(this::setCache);
    }
    for (String name :
        List.of("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX")) {
      mirrors.add(account.variable(name));
    }
    setCache(account.variable("PIP_CACHE_DIR"));
  }

  /** The JDK's XML parser would double the time that loading a template takes. */
  void readMaven() {
    String installed = account.folder("MAVEN_HOME", installation("mvn"));
    for (String file : List.of(installed + "/conf/settings.xml", MAVEN_FILE)) {
      String text = text(file).replace("<![CDATA[", "").replace("]]>", "");
      for (String element : List.of("mirror", "repository", "pluginRepository")) {
        for (String entry : find("(?s)<" + element + ">(.*?)</" + element + ">", text)) {
          if (find("<blocked>\\s*(true)", entry).isEmpty()) {
            mirrors.addAll(find("<url>([^<]*)", entry));
          }
        }
      }
      find("<localRepository>([^<]*)", text).forEach(this::setCache);
    }
  }

  String gradleProperties() {
    return gradleHome() + "/gradle.properties";
  }

  private String gradleHome() {
    return account.folder("GRADLE_USER_HOME", "~/.gradle");
  }

  void readGradle() {
    setCache(account.folder("GRADLE_USER_HOME", ""));
    List<String> scripts = new ArrayList<>();
    scripts.add(gradleHome() + "/init.gradle");
    scripts.add(gradleHome() + "/init.gradle.kts");
    Path folder = account.file(gradleHome() + "/init.d");
    try (DirectoryStream<Path> more = Files.newDirectoryStream(folder, "*.{gradle,gradle.kts}")) {
      more.forEach(script -> scripts.add(PathText.of(script)));
    } catch (IOException absent) {
      // Most users have no such folder.
    }
    scripts.sort(null);
    for (String script : scripts) {
      mirrors.addAll(find("(?m)^(?![ \\t]*(?://|/?\\*)).*?[\"'](https?://[^\"']*)", text(script)));
    }
    String properties = text(gradleProperties()).replace("\\:", ":");
    mirrors.addAll(find("(?im)^[\\w.-]*(?:repo|mirror|maven)[\\w.-]* *[=:](.*)", properties));
  }

  /** Returns whether a file may hold a password. One that cannot be read may. */
  boolean holdsSecret(String file) {
    try {
      return Pattern.compile("(?i)auth|passw|passphrase|token|secret|key|header|://[^/\\s]*@")
          .matcher(TextFile.read(account.file(file)))
          .find();
    } catch (SandboxException unreadable) {
      return true;
    }
  }

  private void setCache(String folder) {
    if (!folder.isBlank() && !folder.contains("${")) {
      cache = folder.strip();
    }
  }

  /** Returns the folder above the {@code bin} that holds a program, or nothing. */
  private String installation(String program) {
    for (String folder : account.variable("PATH").split(":", -1)) {
      if (folder.startsWith("/") && Files.isRegularFile(account.file(folder + "/" + program))) {
        return PathText.parent(PathText.parent(RealPath.onHost(folder, program).path()));
      }
    }
    return "";
  }

  /** Returns a file without its XML comments, or nothing if the tool could not read it either. */
  private String text(String file) {
    if (!(file.startsWith("/") || file.startsWith("~/"))
        || !Files.isRegularFile(account.file(file))) {
      return "";
    }
    try {
      return TextFile.read(account.file(file)).replaceAll("(?s)<!--.*?-->", "");
    } catch (SandboxException unreadable) {
      return "";
    }
  }

  /** Returns the first group of each match, with {@code ${variables}} filled in. */
  private List<String> find(String regex, String text) {
    List<String> found = new ArrayList<>();
    if (!text.isEmpty()) {
      Matcher match = Pattern.compile(regex).matcher(text);
      while (match.find()) {
        found.add(expand(match.group(1)));
      }
    }
    return found;
  }

  private String expand(String value) {
    if (!value.contains("${")) {
      return value;
    }
    return Pattern.compile("\\$\\{(?:env\\.)?(\\w+)}")
        .matcher(value.replace("${user.home}", "~"))
        .replaceAll(
            name ->
                Matcher.quoteReplacement(
                    account.variables().getOrDefault(name.group(1), name.group())));
  }
}
