<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.ndpress</groupId>
    <artifactId>ndpress-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ndpress-bench</artifactId>
  <description>JMH benchmarks of the ND4J plug-in and of direct buffers; -Dmodel=FILE runs them</description>

  <properties>
    <jmh.version>1.37</jmh.version>
    <cargo.target>${project.basedir}/../../target</cargo.target>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.ndpress</groupId>
      <artifactId>ndpress-nd4j</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>1.0.0-M2.1</version>
    </dependency>
    <dependency>
      <!-- Without a logger, ND4J complains in the middle of the results. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths>
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
          <compilerArgs combine.children="append">
            <!-- JMH's processor does not claim its annotations. -->
            <arg>-Xlint:-processing</arg>
          </compilerArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>cargo-target-dir</id>
      <activation>
        <property>
          <name>env.CARGO_TARGET_DIR</name>
        </property>
      </activation>
      <properties>
        <cargo.target>${env.CARGO_TARGET_DIR}</cargo.target>
      </properties>
    </profile>
    <profile>
      <id>run</id>
      <activation>
        <property>
          <name>model</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>run</id>
                <phase>compile</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <!-- -Dexec.skip is for cargo. -->
                  <skip>false</skip>
                  <executable>${java.home}/bin/java</executable>
                  <workingDirectory>${user.dir}</workingDirectory>
                  <arguments>
                    <argument>-classpath</argument>
                    <classpath/>
                    <argument>io.ndpress.bench.Main</argument>
                    <argument>${cargo.target}/release/ndpress</argument>
                    <argument>${model}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
