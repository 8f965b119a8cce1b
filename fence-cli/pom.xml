<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fence</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-cli</artifactId>
  <name>Fence command</name>
  <description>The fence command, and one jar that holds it with the library and every backend.</description>

  <properties>
    <javadoc.options>--module dev.fence.cli</javadoc.options>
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
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.yaml</groupId>
      <artifactId>snakeyaml</artifactId>
      <version>2.5</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/fence.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/maven/**</exclude>
                    <!-- Bouncy Castle's signatures would not fit this jar, and the JVM would refuse it. -->
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>META-INF/versions/**</exclude>
                  </excludes>
                </filter>
                <!-- We only build certificates, and the JDK signs them. -->
                <filter>
                  <artifact>org.bouncycastle:*</artifact>
                  <includes>
                    <include>org/bouncycastle/asn1/**</include>
                    <include>org/bouncycastle/cert/*</include>
                    <include>org/bouncycastle/cert/jcajce/*</include>
                    <include>org/bouncycastle/cms/CMSException*</include>
                    <include>org/bouncycastle/crypto/*</include>
                    <include>org/bouncycastle/internal/asn1/**</include>
                    <include>org/bouncycastle/jcajce/*</include>
                    <include>org/bouncycastle/jcajce/io/*</include>
                    <include>org/bouncycastle/jcajce/spec/*</include>
                    <include>org/bouncycastle/jcajce/util/*</include>
                    <include>org/bouncycastle/operator/*</include>
                    <include>org/bouncycastle/operator/jcajce/*</include>
                    <include>org/bouncycastle/util/**</include>
                    <include>META-INF/LICENSE*</include>
                  </includes>
                </filter>
                <!-- The rest is for other systems, and the JVM indexes every entry as it starts. -->
                <filter>
                  <artifact>net.java.dev.jna:jna-platform</artifact>
                  <includes>
                    <include>com/sun/jna/platform/linux/*</include>
                    <include>com/sun/jna/platform/mac/SystemB*</include>
                    <include>com/sun/jna/platform/unix/LibC*</include>
                    <include>com/sun/jna/platform/unix/Re*</include>
                  </includes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/io.netty.versions.properties</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.fence.cli.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
          <systemPropertyVariables>
            <fence.jar>${project.build.directory}/fence.jar</fence.jar>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
