<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-macos</artifactId>
  <name>Fence for macOS</name>
  <description>The seatbelt backend.</description>

  <properties>
    <javadoc.options>--module dev.fence.macos</javadoc.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna-platform</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-http</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
