# shellcheck shell=bash
# job: Gradle: compiling and running
# template: gradle
# tools: gradle
# volatile: \./\.gradle/|/build/(tmp|reports)

prepare() {
  put settings.gradle "rootProject.name = 'app'"
  put build.gradle "plugins { id 'application' }" "application { mainClass = 'App' }"
  put src/main/java/App.java \
    'class App { public static void main(String[] a) { System.out.println("hello"); } }'
}

job() { GRADLE_USER_HOME=~/.gradle gradle --no-daemon -q run; }
