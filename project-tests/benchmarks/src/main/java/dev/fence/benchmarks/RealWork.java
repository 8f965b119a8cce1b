package dev.fence.benchmarks;

/** Times everyday jobs. The second argument is the repository's root. */
final class RealWork {
  private RealWork() {}

  public static void main(String[] args) throws Exception {
    try (Project project = new Project("git").withTree()) {
      project.shell(
          "git add . && git -c user.name=a -c user.email=a@a.test commit -qm tree && sleep 1 && git status");
      project.compare("`git status` in 5,000 files", "git status", 31, "1.15");
    }
    try (Project project = new Project("npm")) {
      for (int i = 0; i < 100; i++) {
        project.write(
            "sources/p" + i + "/package/package.json",
            "{\"name\": \"p" + i + "\", \"version\": \"1.0.0\"}");
        for (int file = 0; file < 30; file++) {
          project.write(
              "sources/p" + i + "/package/lib" + file % 3 + "/m" + file + ".js",
              "exports.a = 1;\n".repeat(100));
        }
      }
      project.shell(
          "for p in sources/*; do tar -czf $p.tgz -C $p package; done; echo {} > package.json; npm install --offline --no-audit --no-fund --no-update-notifier ./sources/*.tgz");
      project.compare(
          "`npm ci` of 100 packages", "npm ci --offline --no-audit --no-fund", 7, "1.3");
    }
    try (Project project = new Project("c")) {
      for (int i = 0; i < 60; i++) {
        project.write(
            "f" + i + ".c",
            "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint f"
                + i
                + "(char *s) { return printf(\"%zu\", strlen(s)) + atoi(s); }\n");
      }
      project.write(
          "Makefile",
          "CFLAGS = -O2 -fPIC\nall.so: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -shared -o $@ $^\n");
      project.compare("`make -j` of 60 C files", "rm -f *.o all.so && make -j$(nproc)", 9, "1.1");
    }
    // This build fails under sandbox-runtime.
    try (Project project = new Project("maven", null)) {
      project.shell(
          "cd '"
              + args[1]
              + "' && cp -R .mvn LICENSE pom.xml fence-* examples project-tests \"$OLDPWD\"");
      project.compare(
          "a Maven build",
          "mvn -o -q -B -Dquick -Dmaven.test.skip -pl fence-api clean package",
          7,
          "1.03");
    }
  }
}
