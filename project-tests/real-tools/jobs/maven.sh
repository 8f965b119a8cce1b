# shellcheck shell=bash
# job: Maven: compiling, testing and packaging
# template: maven
# tools: mvn
# volatile: maven-status|surefire-reports|\.jar$

prepare() {
  put ~/.m2/settings.xml '<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf>' \
    "<url>$URL/maven</url></mirror></mirrors></settings>"
  cp "$SUITE/maven-project/project.xml" pom.xml
  put src/test/java/SampleTest.java "$(<"$SUITE/maven-project/SampleTest.txt")"
}

job() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -Duser.home=$HOME" mvn -B -q -DexcludedGroups=confined verify
}
