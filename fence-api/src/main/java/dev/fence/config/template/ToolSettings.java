package dev.fence.config.template;

import dev.fence.SandboxException;
import dev.fence.config.Account;
import dev.fence.config.json.TextFile;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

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

  /** Returns the values of the settings that name a mirror. */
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
    files.add(npmFiles().get(0));
    for (String file : files) {
      Map<String, String> settings = IniSettings.npm(text(file));
      settings.forEach(
          (key, value) -> {
            if (key.equals("registry") || (key.startsWith("@") && key.endsWith(":registry"))) {
              addMirror(value);
            }
          });
      setCache(settings.getOrDefault("cache", ""));
    }
    readYarn(text(npmFiles().get(1)));
    addMirror(npmVariable("registry"));
    addMirror(account.variable("YARN_NPM_REGISTRY_SERVER"));
    setCache(npmVariable("cache"));
  }

  /** Takes the setting at the top and in each scope. Both are one line of YAML with a scalar. */
  private void readYarn(String yaml) {
    String key = "npmRegistryServer:";
    boolean inScopes = false;
    for (String line : yaml.lines().toList()) {
      if (!line.isBlank() && Character.isLetter(line.charAt(0))) {
        inScopes = line.startsWith("npmScopes:");
      }
      if ((inScopes ? line.strip() : line).startsWith(key)) {
        String value = line.strip().substring(key.length()).strip();
        addMirror(value.replaceFirst("^[\"']([^\"']*).*", "$1"));
      }
    }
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
      Map<String, String> settings = IniSettings.pip(text(file));
      for (String section : List.of("global", "install", "download", "wheel")) {
        addMirror(settings.getOrDefault(section + ".index-url", ""));
        addMirrors(settings.getOrDefault(section + ".extra-index-url", ""));
        setCache(settings.getOrDefault(section + ".cache-dir", ""));
      }
    }
    for (String name : List.of("PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX")) {
      // uv lets an index have a name, as in name=url.
      addMirror(account.variable(name).replaceFirst("^[\\w-]+=", ""));
    }
    addMirrors(account.variable("PIP_EXTRA_INDEX_URL"));
    setCache(account.variable("PIP_CACHE_DIR"));
  }

  void readMaven() {
    String installed = account.folder("MAVEN_HOME", installation("mvn"));
    for (String file : List.of(installed + "/conf/settings.xml", MAVEN_FILE)) {
      MavenSettings settings = MavenSettings.parse(text(file));
      settings.repositories().forEach(this::addMirror);
      setCache(settings.localRepository());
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
    Map<String, String> properties = properties(text(gradleProperties()));
    for (String script : scripts) {
      GradleScript.repositories(text(script), properties).forEach(this::addMirror);
    }
    // A project's build script may use these, and is never read.
    properties.forEach(
        (key, value) -> {
          if (namesRepository(key)) {
            addMirror(value);
          }
        });
  }

  private static Map<String, String> properties(String text) {
    Properties read = new Properties();
    try {
      read.load(new StringReader(text));
    } catch (IOException | IllegalArgumentException malformed) {
      return Map.of();
    }
    Map<String, String> sorted = new TreeMap<>();
    read.stringPropertyNames().forEach(key -> sorted.put(key, read.getProperty(key)));
    return sorted;
  }

  /** Accepts {@code mavenMirror} and {@code corp.repo.url}, but not {@code mavenDocsUrl}. */
  private static boolean namesRepository(String key) {
    String words = key.replaceAll("(?<=[a-z])(?=[A-Z])|[._-]", " ").toLowerCase(Locale.ROOT);
    return words.matches(
            "(.* )?(repo|repository|mirror|maven)( (central|public|base|releases?|snapshots?))*"
                + " ?(url|uri)?")
        && !words.matches("(.* )?(git|github|gitlab|scm|pom|source|issues?|docs?|publish\\w*) .*");
  }

  /** Takes the first word of a value: what follows it is a remark at best. */
  private void addMirror(String value) {
    mirrors.add(expand(value).strip().split("\\s", 2)[0]);
  }

  private void addMirrors(String values) {
    for (String line : values.lines().toList()) {
      Stream.of(line.strip().split("\\s+", -1))
          .takeWhile(word -> !word.startsWith("#") && !word.startsWith(";"))
          .forEach(this::addMirror);
    }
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

  private void setCache(String value) {
    String folder = expand(value);
    if (!folder.isBlank() && !folder.contains("${")) {
      cache = folder.strip();
    }
  }

  /** Returns the folder above the {@code bin} that holds a program, or nothing. */
  String installation(String program) {
    for (String folder : account.variable("PATH").split(":", -1)) {
      if (folder.startsWith("/") && Files.isRegularFile(account.file(folder + "/" + program))) {
        return PathText.parent(PathText.parent(RealPath.onHost(folder, program).path()));
      }
    }
    return "";
  }

  /** Returns a file's text, or nothing if the tool could not read it either. */
  private String text(String file) {
    if (!(file.startsWith("/") || file.startsWith("~/"))
        || !Files.isRegularFile(account.file(file))) {
      return "";
    }
    try {
      return TextFile.read(account.file(file));
    } catch (SandboxException unreadable) {
      return "";
    }
  }

  /** Fills in {@code ${variables}}. */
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
