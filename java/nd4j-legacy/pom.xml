<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.ndpress</groupId>
    <artifactId>ndpress-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ndpress-nd4j-legacy</artifactId>
  <description>Only tests: ndpress against an ND4J that still has its five lossy codecs</description>

  <properties>
    <nd4j.version>0.9.1</nd4j.version>
    <nd4j.era>a</nd4j.era>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.ndpress</groupId>
      <artifactId>ndpress</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${nd4j.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <!-- An annotation processor that today's compilers cannot run. -->
          <groupId>org.projectlombok</groupId>
          <artifactId>lombok</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dnd4j.era=${nd4j.era}</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The same tests against the last release with those codecs, whose streams are of another era. -->
      <id>beta3</id>
      <properties>
        <nd4j.version>1.0.0-beta3</nd4j.version>
        <nd4j.era>b</nd4j.era>
      </properties>
    </profile>
  </profiles>
</project>
