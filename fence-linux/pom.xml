<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-linux</artifactId>
  <name>Fence for Linux</name>
  <description>The bubblewrap and landlock backends, the supervisor and the launcher.</description>

  <properties>
    <!-- Empty stands for this machine's. -->
    <launcher.architectures/>
    <!-- The tests need a Linux kernel; the launcher profile turns them on. -->
    <skipTests>true</skipTests>
    <javadoc.options>--module dev.fence.linux</javadoc.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence</groupId>
      <artifactId>fence-api</artifactId>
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
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-aarch_64</classifier>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>launcher</id>
      <activation>
        <os>
          <name>linux</name>
        </os>
      </activation>
      <properties>
        <skipTests>false</skipTests>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>compile-launcher</id>
                <phase>process-classes</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>sh</executable>
                  <commandlineArgs>src/main/c/build.sh "${project.build.outputDirectory}/dev/fence/linux/launcher" ${launcher.architectures}</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>newest-netty</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>dev/fence/linux/relay/*Test.java</includes>
                  <reportNameSuffix>newest-netty</reportNameSuffix>
                  <classpathDependencyExcludes>io.netty:*</classpathDependencyExcludes>
                  <additionalClasspathDependencies>
                    <dependency>
                      <groupId>io.netty</groupId>
                      <artifactId>netty-transport-native-epoll</artifactId>
                      <version>${netty.newest}</version>
                      <classifier>linux-x86_64</classifier>
                    </dependency>
                    <dependency>
                      <groupId>io.netty</groupId>
                      <artifactId>netty-transport-native-epoll</artifactId>
                      <version>${netty.newest}</version>
                      <classifier>linux-aarch_64</classifier>
                    </dependency>
                  </additionalClasspathDependencies>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>release</id>
      <properties>
        <launcher.architectures>x86_64 aarch64</launcher.architectures>
      </properties>
    </profile>
  </profiles>
</project>
