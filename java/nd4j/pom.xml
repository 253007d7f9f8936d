<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.ndpress</groupId>
    <artifactId>ndpress-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ndpress-nd4j</artifactId>
  <description>ndpress's codecs as a plug-in for ND4J, and conversions between the two libraries' arrays</description>

  <properties>
    <nd4j.version>1.0.0-M2.1</nd4j.version>
    <!-- -DexcludedGroups= -Dgroups=long runs the tests that need 8 GiB. -->
    <excludedGroups>long</excludedGroups>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.ndpress</groupId>
      <artifactId>ndpress</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-api</artifactId>
      <version>${nd4j.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- The CPU back end, for the build's own platform. The plug-in also runs without it. -->
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${nd4j.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <testResources>
      <testResource>
        <!-- That module proves that ND4J 0.9.1 writes these files. The two releases cannot share a class path. -->
        <directory>../nd4j-legacy/src/test/resources</directory>
      </testResource>
    </testResources>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>io.ndpress.nd4j</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
