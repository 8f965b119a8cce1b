<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>examples</artifactId>
  <name>Fence Examples</name>
  <description>Runnable programs, each run by a test.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-linux</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-macos</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-http</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
