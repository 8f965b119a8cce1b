package dev.fence.config.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.config.Account;
import dev.fence.policy.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MacCachesTest {
  @Test
  void cachesInTheLibraryAreGrantedOnlyInAHomeThatHasOne(@TempDir Path folder) throws IOException {
    Account account = new Account(Map.of("HOME", folder.toString()));
    assertThat(Template.NPM_INSTALL.load(account).settings().list(Key.ALLOW_WRITE))
        .noneMatch(path -> path.contains("Library"));

    Files.createDirectories(folder.resolve("Library/Caches"));
    assertThat(Template.NPM_INSTALL.load(account).settings().list(Key.ALLOW_WRITE))
        .contains("~/Library/Caches/node-gyp/**", "~/Library/Caches/pnpm/**");
    assertThat(Template.CODE.load(account).settings().list(Key.ALLOW_WRITE))
        .contains("~/Library/pnpm/store/**");
  }
}
