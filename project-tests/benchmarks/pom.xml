<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>project-tests</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>benchmarks</artifactId>
  <name>Fence benchmarks</name>
  <description>Measures what confinement costs.</description>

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
