<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>project-tests</artifactId>
  <name>Fence project tests</name>
  <description>What tests and measures the project, and is never published.</description>

  <packaging>pom</packaging>

  <modules>
    <module>conformance</module>
    <module>benchmarks</module>
    <module>clients</module>
    <module>structure</module>
    <module>release</module>
  </modules>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>
</project>
