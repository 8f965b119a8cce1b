<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-testkit</artifactId>
  <name>Fence Testkit</name>
  <description>Runs JUnit tests in a sandbox, and makes assertions on results.</description>

  <!-- Gradle takes the highest version that anything asks for, so it must see the lowest that works.
       Maven takes the nearest, so there ours only serves those who declare none. Gradle activates no
       profile by JDK. -->
  <properties>
    <junit.version>5.10.0</junit.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-linux</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-macos</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-http</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>compile</scope>
    </dependency>
    <!-- Optional: the build tool supplies the launcher that matches the user's JUnit. Ours would win
         over it, and a 1.x launcher cannot run JUnit 6. -->
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>compile</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>maven</id>
      <activation>
        <jdk>[17,)</jdk>
      </activation>
      <properties>
        <junit.version>${junit.build.version}</junit.version>
      </properties>
    </profile>
  </profiles>
</project>
