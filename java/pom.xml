<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.ndpress</groupId>
  <artifactId>ndpress-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <description>Fast compression and serialization of n-dimensional arrays</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>core</module>
    <module>nd4j</module>
    <module>spark</module>
    <module>bench</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>11</maven.compiler.release>
    <!-- Tests are over before the optimizing compiler or a parallel collector would pay. -->
    <test.jvm.options>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</test.jvm.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <compilerArgs>
              <arg>-Xlint:all</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <argLine>${test.jvm.options}</argLine>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.5.4</version>
          <executions>
            <execution>
              <goals>
                <goal>integration-test</goal>
                <goal>verify</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.11.2</version>
          <configuration>
            <!-- Comments describe parameters and results in prose, without tags. -->
            <doclint>all,-missing</doclint>
            <failOnWarnings>true</failOnWarnings>
            <detectOfflineLinks>false</detectOfflineLinks>
            <quiet>true</quiet>
            <javadocExecutable>${java.home}/bin</javadocExecutable>
            <additionalJOptions>
              <option>-J-XX:TieredStopAtLevel=1</option>
              <option>-J-XX:+UseSerialGC</option>
            </additionalJOptions>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- ND4J 0.9.1 is older than most other platforms. -->
      <id>nd4j-legacy</id>
      <activation>
        <os>
          <name>linux</name>
          <arch>amd64</arch>
        </os>
      </activation>
      <modules>
        <module>nd4j-legacy</module>
      </modules>
    </profile>
    <profile>
      <id>no-javadoc-tool</id>
      <activation>
        <file>
          <missing>${java.home}/bin/javadoc</missing>
        </file>
      </activation>
      <properties>
        <maven.javadoc.skip>true</maven.javadoc.skip>
      </properties>
    </profile>
  </profiles>
</project>
