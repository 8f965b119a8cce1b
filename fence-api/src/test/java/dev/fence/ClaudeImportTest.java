package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.policy.Key;
import dev.fence.rules.command.CommandRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClaudeImportTest {
  @TempDir Path project;

  private ClaudeImport read(String json) throws IOException {
    Path file = Files.createDirectories(project.resolve(".claude")).resolve("settings.json");
    return ClaudeImport.read(Files.writeString(file, json.replace('\'', '"')));
  }

  private ClaudeImport rule(String list, String rule) throws IOException {
    return read("{'permissions': {'%s': ['%s']}}".formatted(list, rule));
  }

  private ClaudeImport pair(String deny, String allow) throws IOException {
    return read("{'permissions': {'allow': ['%s'], 'deny': ['%s']}}".formatted(allow, deny));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          deny  | Bash(git push:*)           | DENY_COMMANDS   | git push
          deny  | Bash(sudo :* )             | DENY_COMMANDS   | sudo
          ask   | Bash(npm install *)        | ASK_COMMANDS    | npm install
          deny  | Bash(node*-e:*)            | DENY_COMMANDS   | node* -e
          allow | Bash(git diff:*)           | ALLOW_COMMANDS  | git diff
          allow | Bash(git status)           | ALLOW_COMMANDS  | git status $
          deny  | Read(.env)                 | DENY_READ       | **/.env
          deny  | Read(secrets/)             | DENY_READ       | **/secrets/
          deny  | Read(./.env)               | DENY_READ       | ./.env
          deny  | Read(secrets/**)           | DENY_READ       | secrets/**
          deny  | Read(//etc/app)            | DENY_READ       | /etc/app
          ask   | Edit(/src/**)              | DENY_WRITE      | ./src/**
          allow | Write(~/notes/**)          | ALLOW_WRITE     | ~/notes/**
          allow | Edit(./{a,b})              | ALLOW_WRITE     | ./\\{a,b}
          allow | Read(//srv/docs)           | ALLOW_READ      | /srv/docs
          allow | WebFetch(domain:a.example) | ALLOWED_DOMAINS | a.example
          ask   | WebFetch(domain:a.example) | DENIED_DOMAINS  | a.example
          """)
  void convertsARule(String list, String rule, Key key, String value) throws IOException {
    ClaudeImport imported = rule(list, rule);
    assertThat(imported.skipped()).isEmpty();
    assertThat(imported.policy().settings())
        .isEqualTo(Policy.defaults().settings().with(key, value));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Bash",
        "Bash(*)",
        "Edit",
        "WebFetch",
        "WebSearch",
        "mcp__server__tool",
        "Bash(cd a && make)",
        "Bash(echo x > /etc/y)",
        "Read( ** /a)",
        "Edit(!a)",
        "Edit(./a",
        "WebFetch(https://a.example)"
      })
  void listsWhatHasNoEquivalent(String rule) throws IOException {
    for (String list : List.of("allow", "ask", "deny")) {
      ClaudeImport imported = rule(list, rule);
      assertThat(imported.policy()).isEqualTo(Policy.defaults());
      assertThat(imported.skipped()).singleElement().asString().contains(":1: " + list, rule);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Bash(git push:*)      | Bash(git:*)
          Bash(git push:*)      | Bash(git push origin docs)
          Bash(git push:*)      | Bash(git p*)
          Bash(git push:*)      | Bash(git-push:*)
          Bash(git --force:*)   | Bash(git push:*)
          Bash(/bin/rm -rf:*)   | Bash(rm -i:*)
          Bash(* --force)       | Bash(make:*)
          Bash                  | Bash(make:*)
          Edit                  | Write(./a)
          Read(./private/**)    | Read(./private/a)
          Read(./private/**)    | Edit(./private/a/**)
          Read(./private/**)    | Edit(*.md)
          Read(.env)            | Read(./.env)
          """)
  void anAllowNeverOverridesADeny(String deny, String allow) throws IOException {
    assertThat(rule("allow", allow).policy()).isNotEqualTo(Policy.defaults());
    ClaudeImport imported = pair(deny, allow);
    assertThat(imported.policy()).isEqualTo(rule("deny", deny).policy());
    assertThat(imported.skipped()).last().asString().contains(allow, "could override");
  }

  @Test
  void anAllowBesideADenyIsKept() throws IOException {
    assertThat(pair("Bash(git push*)", "Bash(git pull:*)").skipped()).isEmpty();
    assertThat(pair("Read(./private/**)", "Edit(./**)").skipped()).isEmpty();
  }

  @Test
  void anExactAllowLiftsNothingLonger() throws IOException {
    Policy policy =
        Policy.template("git-readonly").extendedBy(rule("allow", "Bash(git push)").policy());
    CommandRules rules = CommandRules.of(policy.settings());
    assertThat(rules.checkLaunch(List.of("git", "push")).verdict().allowed()).isTrue();
    assertThat(rules.checkLaunch(List.of("git", "push", "-f")).verdict().allowed()).isFalse();
  }

  @Test
  void readsTheSandboxBlockAndListsTheRest() throws IOException {
    ClaudeImport imported =
        read(
            """
            {'model': 'any', 'env': {'A': 'b'},
             'permissions': {'additionalDirectories': ['/srv/a', '../b'], 'defaultMode': 'plan'},
             'sandbox': {'enabled': true, 'excludedCommands': ['docker'],
               'network': {'allowedDomains': ['a.example'], 'httpProxyPort': 8080},
               'filesystem': {'denyRead': ['/etc/app', '$HOME/x']},
               'credentials': {'envVars': [{'name': 'KEY', 'mode': 'deny'}]}},
             'deny': ['Bash(rm:*)']}""");
    assertThat(imported.policy())
        .isEqualTo(
            Sandbox.builder()
                .allowRead("/srv/a", "../b")
                .allowDomain("a.example")
                .denyRead("/etc/app")
                .denyEnv("KEY")
                .toPolicy());
    assertThat(imported.skipped()).hasSize(5);
    assertThat(String.join("\n", imported.skipped()))
        .contains("defaultMode", "docker", "httpProxyPort", "$HOME/x", ":7: deny");
  }

  @Test
  void aMalformedFileIsAnError() {
    assertThatThrownBy(() -> read("{'permissions':\n{'deny': 'Bash(rm:*)'}}"))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining("settings.json:2: permissions.deny must be a list");
  }
}
