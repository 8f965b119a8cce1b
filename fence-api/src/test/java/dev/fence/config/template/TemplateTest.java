package dev.fence.config.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TemplateTest {
  private final Map<String, String> variables = new HashMap<>();
  private final Account account = new Account(variables);
  private Path home;

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
    Files.createDirectory(home.resolve("work"));
    variables.put("HOME", home.toString());
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.writeString(home.resolve(name), text);
  }

  private Rules rules(Template template) {
    return Rules.resolve(
        template.load(account).settings(),
        Set.of(),
        new PathContext(home + "/work", "" + home, List.of(), PathContext.TempSpace.PRIVATE));
  }

  private boolean writes(Template template, String path) {
    RealPath target = RealPath.plain(home.resolve(path).toString());
    return rules(template).files().checkWrite(target, FileRules.Shape.OTHER).allowed();
  }

  private boolean reads(Template template, String path) {
    return rules(template).files().checkRead(RealPath.plain(home + "/" + path)).allowed();
  }

  private List<String> mirrors(Template template) {
    return template.load(account).settings().list(Key.ALLOWED_DOMAINS).stream()
        .filter(host -> host.contains(".example"))
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void loadsCleanlyAndGrantsOnlyWhatTheKernelCanHold(Template template) {
    assertThat(template.load(account).warnings()).isEmpty();
    assertThat(template.summary()).endsWith(".");
    for (PathRule grant : rules(template).files().writeGrants()) {
      assertThat(grant.glob()).isNull();
      assertThat(grant.folder() || Files.exists(Path.of(grant.base()))).as(grant.label()).isTrue();
    }
    if (rules(template).hosts().allowsAnything()) {
      assertThat(reads(template, ".ssh/id_ed25519")).isFalse();
    }
  }

  @Test
  void anUnknownNameListsTheKnownOnes() {
    assertThatThrownBy(() -> Template.named("../code")).hasMessageContaining("code, code-relaxed");
  }

  @Test
  void codeOpensAnAgentsStateButNotWhatItRuns() throws IOException {
    write(".claude/history.jsonl", "");
    write(".codex/history.jsonl", "");
    write(".claude.json", "{}");
    assertThat(List.of("work/a", ".cache/a", ".claude/projects/a", ".codex/sessions/a"))
        .allMatch(path -> writes(Template.CODE, path));
    assertThat(
            List.of(
                ".claude.json",
                ".claude/settings.json",
                ".claude/plugins/a",
                ".claude/statusline.sh",
                ".codex/config.toml",
                ".cache/pre-commit/a",
                ".cargo/bin/cargo",
                ".cargo/config.toml",
                ".gradle/init.d/a.gradle",
                "work/.env"))
        .noneMatch(path -> writes(Template.CODE, path));
  }

  @Test
  void codeHidesToolSettingsOnlyWhileTheyHoldAPassword() throws IOException {
    write(".npmrc", "registry=https://npm.example/\n");
    write(".m2/settings.xml", "<settings/>");
    assertThat(List.of(".npmrc", ".m2/settings.xml"))
        .allMatch(path -> reads(Template.CODE, path) && reads(Template.CODE_STRICT, path));
    write(".npmrc", "//npm.example/:_authToken=abc\n");
    write(".m2/settings.xml", "<settings><password>abc</password></settings>");
    assertThat(List.of(".npmrc", ".m2/settings.xml"))
        .noneMatch(path -> reads(Template.CODE, path) || reads(Template.CODE_STRICT, path));
    assertThat(reads(Template.NPM_INSTALL, ".npmrc")).isTrue();
    assertThat(reads(Template.MAVEN, ".m2/settings.xml")).isTrue();
  }

  @Test
  void theVariantsOfCodeDifferInReadsAndHosts() {
    assertThat(reads(Template.CODE, "other/a")).isTrue();
    assertThat(reads(Template.CODE_STRICT, "other/a")).isFalse();
    assertThat(rules(Template.CODE).hosts().check("a.example", 443).allowed()).isFalse();
    assertThat(rules(Template.CODE_RELAXED).hosts().check("a.example", 443).allowed()).isTrue();
  }

  @Test
  void mavenFollowsTheUsersSettings() throws IOException {
    variables.put("REPO", "https://variable.example");
    write(
        ".m2/settings.xml",
        """
        <settings xmlns="http://namespace.example/1">
          <localRepository>${user.home}/jars</localRepository>
          <!-- <mirror><url>https://comment.example</url></mirror> -->
          <mirror><url> https://me:pw@mirror.example:8443/all </url></mirror>
          <mirror><url>http://blocked.example/</url><blocked>true</blocked></mirror>
          <repository><url>${env.REPO}/a</url></repository>
          <pluginRepository><url>https://${unset}.example</url></pluginRepository>
        </settings>""");
    assertThat(mirrors(Template.MAVEN))
        .containsExactly("mirror.example:8443", "variable.example:443");
    assertThat(writes(Template.MAVEN, "jars/a")).isTrue();
    assertThat(writes(Template.MAVEN, ".m2/repository/a")).isFalse();
    assertThat(writes(Template.MAVEN, ".m2/settings.xml")).isFalse();
  }

  @Test
  void cachesFollowTheCacheHome() {
    variables.put("XDG_CACHE_HOME", home + "/caches");
    assertThat(writes(Template.PIP_INSTALL, "caches/pip/a")).isTrue();
    assertThat(writes(Template.CODE, "caches/tool")).isTrue();
    assertThat(writes(Template.CODE, "caches/pre-commit/a")).isFalse();
  }

  @Test
  void aCacheSettingNeverOpensTheHomeFolder() throws IOException {
    write(".npmrc", "cache=~/\n");
    assertThat(writes(Template.NPM_INSTALL, "a")).isFalse();
  }

  @Test
  void npmFollowsTheUsersSettingsAndNotTheProjects() throws IOException {
    variables.put("NPM_CONFIG_REGISTRY", "http://variable.example");
    write("work/.npmrc", "registry=https://project.example\n");
    write(
        ".npmrc",
        """
        ; registry=https://old.example\r
        registry = "https://a.example/"\r
        @scope:registry=https://b.example:4873\r
        """);
    assertThat(mirrors(Template.NPM_INSTALL))
        .containsExactly("a.example:443", "b.example:4873", "variable.example:80");
  }

  @Test
  void pipFollowsTheUsersSettings() throws IOException {
    write(
        ".config/pip/pip.conf",
        """
        [global]
        index-url = https://a.example/simple
        proxy = http://proxy.example
        extra-index-url =
          https://b.example
          https://c.example
        """);
    assertThat(mirrors(Template.PIP_INSTALL))
        .containsExactly("a.example:443", "b.example:443", "c.example:443");
  }

  @Test
  void gradleFollowsTheUsersHomeAndInitScripts() throws IOException {
    variables.put("GRADLE_USER_HOME", home + "/g");
    write("g/init.d/a.gradle", "// 'https://old.example'\nmaven { url 'https://a.example/m2' }");
    write("g/init.gradle.kts", "maven(\"https://b.example\")");
    assertThat(mirrors(Template.GRADLE)).containsExactly("a.example:443", "b.example:443");
    assertThat(writes(Template.GRADLE, "g/caches/a")).isTrue();
    assertThat(writes(Template.GRADLE, "g/init.d/a.gradle")).isFalse();
  }

  @Test
  void npmAndYarnTakeNoHostFromARemark() throws IOException {
    write(
        ".npmrc",
        """
        registry=https://replaced.example/
        registry=https://a.example/ ; was https://old.example/
        @one:registry=https://b.example#https://hash.example
        @two:registry="https://c.example/" # https://quoted.example
        @three:registry=https://d.example/?next=https://query.example
        init-author-url=https://author.example
        [other]
        registry=https://section.example
        """);
    write(
        ".yarnrc.yml",
        """
        npmRegistryServer: "https://e.example" # https://remark.example
        note: |
          npmRegistryServer: https://text.example
        npmScopes:
          corp:
            npmRegistryServer: https://f.example # https://remark.example
        """);
    assertThat(mirrors(Template.NPM_INSTALL)).hasSize(6).allMatch(host -> host.charAt(1) == '.');
  }

  @Test
  void pipTakesNoHostFromARemarkOrAnotherSetting() throws IOException {
    write(
        ".pip/pip.conf",
        """
        [install]
          Index_URL: https://a.example/simple # https://old.example
          extra-index-url = https://b.example # https://remark.example
            # https://gone.example
            https://c.example
          log =
            index-url = https://text.example
        [unused]
        index-url = https://section.example
        """);
    assertThat(mirrors(Template.PIP_INSTALL))
        .containsExactly("a.example:443", "b.example:443", "c.example:443");
  }

  @Test
  void mavenTakesOnlyRealRepositories() throws IOException {
    write(
        ".m2/settings.xml",
        """
        <?xml version="1.0"?>
        <settings><mirrors>
          <mirror ><name>&nbsp;<![CDATA[<url>https://text.example</url>]]></name>
            <url><![CDATA[https://a.example/]]></url></mirror>
          <mirror><url>https://b.example/?a&amp;b<!-- https://old.example --></url></mirror>
          <mirror><url>https://blocked.example</url><blocked> TRUE </blocked></mirror>
        </mirrors><profiles><profile><properties>
          <repository><url>https://property.example</url></repository>
        </properties></profile></profiles></settings>""");
    assertThat(mirrors(Template.MAVEN)).containsExactly("a.example:443", "b.example:443");

    write(".m2/settings.xml", "<settings><mirror><url>https://a.example</url></mirror>");
    assertThat(mirrors(Template.MAVEN)).isEmpty();
  }

  @Test
  void gradleTakesOnlyRepositories() throws IOException {
    write(
        ".gradle/gradle.properties",
        """
        crashReportUrl=https://crash.example
        mavenDocsUrl=https://docs.example
        gitRepoUrl=https://git.example
        # mavenMirror=https://old.example
        corp.repo.url : https\\://a.example/m2 https://second.example
        nexus=https://b.example
        """);
    write(
        ".gradle/init.gradle",
        """
        /* Once:
        maven { url 'https://block.example' }
        */
        def CORP = "https://c.example/m2" // 'https://line.example'
        def help = '''maven { url 'https://text.example' }'''
        buildScan { termsOfServiceUrl = 'https://terms.example' }
        buildCache { remote(HttpBuildCache) { url = 'https://cache.example' } }
        allprojects {
          repositories {
            maven { name 'https://name.example'; url CORP }
            maven { url = uri("${nexus}/releases") }
            all { repo -> if (repo.url == 'https://compared.example') repo.setUrl('https://d.example') }
            maven(url = "https://e.example")
          }
          publishing { repositories { maven { url 'https://upload.example' } } }
        }
        """);
    assertThat(mirrors(Template.GRADLE)).hasSize(5).allMatch(host -> host.charAt(1) == '.');
  }

  @Test
  void baseIsTheUsersOwnFileOrElseTheDefault() throws IOException {
    String child = "{\"extends\": \"@base\"}";
    assertThat(Template.loader(account).parse(child).chain()).isEmpty();
    Path old = write(".fence.json", "{\"allowPty\": true}");
    assertThat(Template.loader(account).parse(child).settings().flag(Key.ALLOW_PTY)).isTrue();
    assertThat(Template.loader(account).parse(child).files()).containsExactly(old);
    Path usual = write(".config/fence/fence.json", "{}");
    assertThat(account.policyFile()).contains(usual);
    variables.put("XDG_CONFIG_HOME", home + "/xdg");
    Path moved = write("xdg/fence/fence.jsonc", child);
    assertThatThrownBy(() -> Template.loader(account).load(moved)).hasMessageContaining("cycle");
  }

  @ParameterizedTest
  @CsvSource({
    "git reset, true",
    "git reset HEAD a b, true",
    "git -C x reset -q -- --hard, true",
    "git reset --hard, false",
    "git reset HEAD --hard, false",
    "git reset HEAD -q --hard, false",
    "git reset -q --hard HEAD, false",
    "git reset HEAD~, false",
    "git reset origin/main, false"
  })
  void codeAllowsUnstagingAndNoOtherReset(String line, boolean allowed) {
    assertThat(
            rules(Template.CODE)
                .commands()
                .checkLaunch(List.of(line.split(" ")))
                .verdict()
                .allowed())
        .isEqualTo(allowed);
  }

  @Test
  void codeLetsPreCommitKeepItsRecordsButNotChangeItsHooks() {
    assertThat(writes(Template.CODE, ".cache/pre-commit/db.db")).isTrue();
    assertThat(writes(Template.CODE, ".cache/pre-commit/repoab12/hook.py")).isFalse();
  }

  @Test
  void codeGrantsNoRepositoryOfTheHomeFolderAndNoneThatAFileMerelyNames() throws IOException {
    for (String git : List.of(".git", "other/.git")) {
      write(git + "/HEAD", "");
      write(git + "/objects/a", "");
    }
    assertThat(writes(Template.CODE, ".git/index")).isFalse();
    write("work/.git", "gitdir: ../other/.git");
    assertThat(writes(Template.CODE, "other/.git/index")).isFalse();
  }

  @Test
  void onlyPnpmIsToldOfAStoreAndOnlyIfTheUserHasNamedNone() throws IOException {
    assertThat(storeFor(Template.NPM_INSTALL, "pnpm")).endsWith("/pnpm/store");
    assertThat(storeFor(Template.NPM_INSTALL, "npm")).isNull();
    assertThat(storeFor(Template.MAVEN, "pnpm")).isNull();
    write("work/.npmrc", "store-dir=/elsewhere");
    assertThat(storeFor(Template.NPM_INSTALL, "pnpm")).isNull();
  }

  private @Nullable String storeFor(Template template, String program) {
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("XDG_DATA_HOME", home + "/.local/share");
    PnpmStore.nameIn(environment, rules(template).files(), home + "/work", List.of(program));
    return environment.get("npm_config_store_dir");
  }
}
